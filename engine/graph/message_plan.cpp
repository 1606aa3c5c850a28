#include "engine/graph/message_plan.h"

#include "engine/graph/device_csr.h"

namespace metafuse {

MessagePlan::Lists::Lists(Backend& backend, int64_t rows, int64_t columns, int64_t edges)
    : offsets(backend, rows + 1),
      neighbours(backend, edges),
      view{static_cast<int32_t>(rows), static_cast<int32_t>(columns), offsets.data(), neighbours,
           piece_edges_for(backend, edges)} {}

void MessagePlan::Lists::fix(Backend& backend) {
  const std::vector<int64_t> starts = download(backend, offsets.view().slice(0, view.rows + 1));
  view.neighbours.size = starts.back();
  const auto is_long = [&](int64_t begin, int64_t end) { return end - begin > view.piece_edges; };
  if (std::ranges::adjacent_find(starts, is_long) == starts.end()) view.piece_edges = 0;
}

MessagePlan::MessagePlan(Backend& backend, const Shape& shape, Normaliser normaliser)
    : backend_(&backend),
      normaliser_(normaliser),
      pairs_(backend, shape.relations, shape.sources, shape.edges),
      by_source_(backend, shape.sources, shape.edges, shape.edges),
      by_pair_(backend, shape.edges, shape.targets, shape.edges),
      by_target_(backend, shape.targets, shape.edges, shape.edges),
      pair_relations_(backend, shape.edges),
      by_pair_scales_(backend, shape.edges),
      by_target_scales_(backend, shape.edges) {}

void MessagePlan::build(View<const Triple> edges) const {
  backend_->run(PlanMessages{edges, normaliser_, pairs_.arrays(), pair_relations_, by_source_.arrays(),
                             by_pair_.arrays(), by_target_.arrays(), by_pair_scales_, by_target_scales_});
}

void MessagePlan::fix() {
  pairs_.fix(*backend_);
  by_pair_.view.rows = by_source_.view.columns = by_target_.view.columns = static_cast<int32_t>(most_pairs());
  for (Lists* lists : {&by_source_, &by_pair_, &by_target_}) lists->fix(*backend_);
}

void MessagePlan::drop_backward_lists() {
  by_source_ = {};
  by_pair_ = {};
  pair_relations_ = {};
  by_pair_scales_ = {};
}

}  // namespace metafuse
