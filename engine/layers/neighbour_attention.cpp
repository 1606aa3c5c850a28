#include "engine/layers/neighbour_attention.h"

namespace metafuse {

void NeighbourAttention::add(const Neighbourhood& neighbourhood, const std::string& name) {
  const Metapath& metapath = neighbourhood.subgraph->metapath;
  const std::string prefix = "attention." + (name.empty() ? metapath.name : name);
  const int32_t width = neighbourhood.sources.value.columns;
  // The paper's code draws a (1, heads, head width) tensor, whose fans are these: 0.236 for 8 x 8.
  const Initial initial = Initial::xavier_normal(width, width / heads_);
  AttentionSubgraph subgraph{.edges = neighbourhood.subgraph->plan(),
                             .features = neighbourhood.sources.value,
                             .dropout = run_.new_dropout(dropout_),
                             .out = neighbourhood.targets.value,
                             .d_out = neighbourhood.targets.gradient,
                             .d_features = neighbourhood.sources.gradient,
                             .d_features_write = neighbourhood.source_gradient};
  Owned& owned = owned_.emplace_back();
  owned.a_source = run_.parameters.declare(prefix + ".source", 1, width, initial);
  if (metapath.target() == metapath.source()) {
    owned.a_target = run_.parameters.declare(prefix + ".target", 1, width, initial);
    subgraph.a_target = {nullptr, 1, width};
  }
  owned.state = Buffer<float>(run_.backend, run_.backend.attention_state_size(subgraph, heads_));
  subgraph.state = owned.state;
  subgraphs_.push_back(subgraph);
}

void NeighbourAttention::forward(Mode mode) {
  if (subgraphs_.empty()) return;
  const Stage stage(run_.backend, "neighbour attention");
  // The parameters had no address yet when the subgraphs were added.
  for (size_t i = 0; i < subgraphs_.size(); ++i) {
    subgraphs_[i].a_source = owned_[i].a_source.value();
    subgraphs_[i].a_target = owned_[i].a_target.value();
    subgraphs_[i].d_a_source = owned_[i].a_source.gradient();
    subgraphs_[i].d_a_target = owned_[i].a_target.gradient();
  }
  run_.backend.run(Attention{subgraphs_, heads_, mode == Mode::training});
}

void NeighbourAttention::backward() {
  if (subgraphs_.empty()) return;
  const Stage stage(run_.backend, "neighbour attention backward");
  run_.backend.run(AttentionBackward{subgraphs_, heads_});
}

}  // namespace metafuse
