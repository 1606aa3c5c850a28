#include "engine/models/graph_batch.h"

#include "kernels/aggregate.h"

namespace metafuse {

std::unique_ptr<RgcnEncoder> make_graph_encoder(const ModelRequest& request, const GraphSet& set) {
  auto encoder = std::make_unique<RgcnEncoder>(
      request, RgcnEncoder::Options{.rectified = true, .with_inverses = !set.undirected});
  // Every node has features, so there is no table for the training graphs to decide the rows of.
  encoder->declare(encoder->blocks_into({}, Mode::training), {});
  return encoder;
}

GraphBatch::GraphBatch(const ModelRequest& request, RgcnEncoder& encoder, const GraphSet& set,
                       std::vector<int32_t> graphs, Mode mode)
    : backend_(request.run.backend),
      graphs_(std::move(graphs)),
      types_(static_cast<int32_t>(set.type_names.size())) {
  const int64_t group_count = std::ssize(graphs_) * types_;
  if (group_count > INT32_MAX || types_ * padded(request.settings.dim) > INT32_MAX)
    throw InputError("{}: {} node types are too many at this --dim", set.joined.name, types_);
  std::vector<int32_t> nodes;
  std::vector<int32_t> groups;
  std::vector<int32_t> rows;
  for (int32_t place = 0; place < std::ssize(graphs_); ++place) {
    for (int32_t node = set.first_nodes[graphs_[place]]; node < set.first_nodes[graphs_[place] + 1]; ++node) {
      // A type that a saved model has not met still passes messages, but has no sum of its own.
      if (const int32_t type = set.type_of[node]; type >= 0 && type < types_) {
        groups.push_back(place * types_ + type);
        rows.push_back(static_cast<int32_t>(nodes.size()));
      }
      nodes.push_back(node);
    }
  }
  nodes_ = {backend_, std::ssize(nodes), request.settings.dim};
  pooled_ = {backend_, group_count, request.settings.dim};
  pass_.emplace(encoder, encoder.blocks_into(nodes, mode), nodes, nodes_.view(), mode);
  members_ = {backend_, pattern_of(static_cast<int32_t>(group_count), static_cast<int32_t>(nodes.size()),
                                   groups, rows)};
  if (mode == Mode::training) groups_ = members_.transposed(backend_);
  if (request.settings.readout == "mean") scales_ = members_.inverse_degrees(backend_);
}

void GraphBatch::forward(Mode /*mode*/) {
  if (pass_) pass_->forward();
  backend_.run(Aggregate{
      .edges = members_.view(), .x = nodes_.view().value, .row_scale = scales_, .out = pooled_.view().value});
}

void GraphBatch::backward() {
  backend_.run(Aggregate{.edges = groups_.view(),
                         .x = pooled_.view().gradient,
                         .neighbour_scale = scales_,
                         .out = nodes_.view().gradient});
  if (pass_) pass_->backward();
}

// A graph's rows, padding and all, read as one. The padding is zero, so its weights in a later layer do
// nothing.
Activation GraphBatch::embeddings(int32_t /*type*/) const {
  const auto [value, gradient] = pooled_.view();
  const auto columns = static_cast<int32_t>(types_ * value.stride());
  return {{value.data, std::ssize(graphs_), columns}, {gradient.data, std::ssize(graphs_), columns}};
}

DenseMatrix GraphBatch::unpadded_embeddings() const {
  const Matrix<float> pooled = pooled_.view().value;
  return {static_cast<int32_t>(graphs_.size()), types_ * pooled.columns, download(backend_, pooled)};
}

}  // namespace metafuse
