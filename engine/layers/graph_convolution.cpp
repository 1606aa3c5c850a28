#include "engine/layers/graph_convolution.h"

#include <cmath>

#include "kernels/aggregate.h"
#include "kernels/dropout.h"

namespace metafuse {
namespace {

Buffer<float> inverse_root_degrees(Backend& backend, const DeviceCsr& edges) {
  std::vector<float> scales = download(backend, edges.inverse_degrees(backend).view());
  for (float& scale : scales) scale = std::sqrt(scale);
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
  const Subgraph& edges = *neighbourhood.subgraph;
  target_scales_ = inverse_root_degrees(backend_, edges.by_target);
  source_scales_ = inverse_root_degrees(backend_, edges.by_source ? *edges.by_source : edges.by_target);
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
