#include "engine/layers/graph_convolution.h"

#include <cmath>
#include <ranges>

#include "kernels/aggregate.h"
#include "kernels/dropout.h"

namespace metafuse {
namespace {

/// The degrees are summed over `ranks`.
Buffer<float> inverse_root_degrees(Backend& backend, const Csr& edges, const Ranks& ranks) {
  const auto offsets = download(backend, View<const int64_t>{edges.offsets, edges.rows + 1});
  const auto degrees =
      offsets | std::views::pairwise_transform([](int64_t begin, int64_t end) { return end - begin; });
  std::vector<float> scales;
  scales.reserve(edges.rows);
  for (const int64_t degree : ranks.totals(degrees | std::ranges::to<std::vector>()))
    scales.push_back(degree > 0 ? std::sqrt(1 / static_cast<float>(degree)) : 0);
  return {backend, scales};
}

}  // namespace

GraphConvolution::GraphConvolution(RunContext& run, const Neighbourhood& neighbourhood, float dropout,
                                   bool rectified)
    : backend_(run.backend),
      neighbourhood_(neighbourhood),
      dropout_(run.new_dropout(dropout)),
      rectified_(rectified),
      dropped_(backend_, neighbourhood.sources.value.rows, neighbourhood.sources.value.columns) {
  const EdgePlan edges = neighbourhood.subgraph->plan();
  target_scales_ = inverse_root_degrees(backend_, edges.by_target, {});
  source_scales_ = inverse_root_degrees(backend_, edges.by_source, run.ranks);
}

void GraphConvolution::forward(Mode mode) {
  const Stage stage(backend_, "graph convolution");
  const Matrix<float> out = neighbourhood_.targets.value;
  Matrix<const float> x = neighbourhood_.sources.value;
  if (mode == Mode::training) {
    backend_.run(Dropout{x, dropout_, dropped_});
    x = dropped_;
  }
  backend_.run(Aggregate{neighbourhood_.subgraph->plan().by_target, x, target_scales_, source_scales_, out});
  if (rectified_) backend_.run(Dropout{.x = out, .out = out, .gate = out});
}

void GraphConvolution::backward() {
  const Stage stage(backend_, "graph convolution backward");
  const auto [out, d_out] = neighbourhood_.targets;
  if (rectified_) backend_.run(Dropout{.x = d_out, .out = d_out, .gate = out});
  backend_.run(
      Aggregate{neighbourhood_.subgraph->plan().by_source, d_out, source_scales_, target_scales_, dropped_});
  backend_.run(Dropout{dropped_, dropout_, neighbourhood_.sources.gradient, neighbourhood_.source_gradient});
}

}  // namespace metafuse
