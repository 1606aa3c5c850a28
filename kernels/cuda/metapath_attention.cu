// cuBLAS does the three products. Everything else is fused into the sums over nodes that it feeds.
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/matmul.h"
#include "kernels/metapath_attention.h"

namespace metafuse::gpu {
namespace {

/// A column is a view, and a row is one quad of its hidden block.
struct ScoreTerms {
  using Total = float;

  ScoreViews op;
  int64_t nodes = 0, quads_per_view = 0;

  __device__ Quad& stored(int64_t index, int32_t view) const {
    return quads(op.hidden.data)[view * quads_per_view + index];
  }
  __device__ Quad load(int64_t index, int32_t view) const { return stored(index, view); }

  __device__ float term(int64_t index, int32_t view, Quad hidden) const {
    const int64_t quad = index % (op.hidden.stride() / kQuad);
    const Quad bias = quads(op.bias.data)[quad];
    const Quad query = quads(op.query.data)[quad];
    for (int32_t k = 0; k < kQuad; ++k) hidden[k] = tanh_of(hidden[k] + bias[k]);
    if (op.training) stored(index, view) = hidden;
    return hidden.dot(query);
  }

  __device__ void finish(int32_t view, float total) const {
    op.scores[view] = nodes == 0 ? 0 : total / static_cast<float>(nodes);
  }
};

/// Views are few, so each thread takes their softmax for itself, which saves a launch.
__global__ void mix_views_thread_per_quad(MixViews op) {
  const int64_t index = thread_index();
  const int64_t quads_per_view = all_quads(op.out);
  float largest = -INFINITY;
  for (int64_t view = 0; view < op.scores.size; ++view) largest = fmaxf(largest, op.scores[view]);
  float total = 0;
  for (int64_t view = 0; view < op.scores.size; ++view) total += expf(op.scores[view] - largest);
  if (index < op.shares.size) op.shares[index] = expf(op.scores[index] - largest) / total;
  if (index >= quads_per_view) return;

  Quad mix{};
  for (int64_t view = 0; view < op.scores.size; ++view) {
    const Quad values = quads(op.views.data)[view * quads_per_view + index];
    mix.add(expf(op.scores[view] - largest) / total, values);
  }
  quads(op.out.data)[index] = mix;
}

/// d_scores[g] = shares[g] · ⟨d_out, view g − mix⟩, so no view's sum waits for another's. A column is a view
/// and a row is a quad; neighbouring threads take the same quad, and share the loads that rebuild the mix.
struct ScoreGradientTerms {
  using Total = float;

  MixViewsBackward op;

  __device__ float term(int64_t index, int32_t view) const {
    const int64_t quads_per_view = all_quads(op.d_out);
    Quad excess = quads(op.views.data)[view * quads_per_view + index];
    for (int64_t other = 0; other < op.shares.size; ++other) {
      const Quad values = quads(op.views.data)[other * quads_per_view + index];
      excess.add(-op.shares[other], values);
    }
    const Quad d_out = quads(op.d_out.data)[index];
    return excess.dot(d_out);
  }

  __device__ void finish(int32_t view, float total) const { op.d_scores[view] = op.shares[view] * total; }
};

/// Replaces tanh's output by the gradient of its input, while summing the gradients of the bias and query.
struct HiddenGradientTerms {
  using Total = QuadPair;

  ScoreViewsBackward op;

  struct Loaded {
    Quad hidden;
    float d_view_score;
  };

  __device__ Loaded load(int64_t row, int32_t quad) const {
    return {quads(op.hidden.row(row))[quad], op.d_scores[row / op.d_out.rows]};
  }

  __device__ QuadPair term(int64_t row, int32_t quad, const Loaded& loaded) const {
    const float d_score = loaded.d_view_score / static_cast<float>(op.d_out.rows);
    const Quad& hidden = loaded.hidden;
    const Quad query = quads(op.query.data)[quad];
    Quad d_input{};
    for (int32_t k = 0; k < kQuad; ++k) d_input[k] = d_score * query[k] * tanh_slope(hidden[k]);
    quads(op.hidden.row(row))[quad] = d_input;
    return {d_input, hidden * d_score};
  }

  __device__ void finish(int32_t quad, const QuadPair& total) const {
    quads(op.d_bias.data)[quad] = total.first;
    quads(op.d_query.data)[quad] = total.second;
  }
};

__global__ void share_gradient_thread_per_quad(ScoreViewsBackward op) {
  const int64_t index = thread_index();
  const int64_t quads_per_view = all_quads(op.d_out);
  if (index >= quads_per_view) return;
  const Quad d_out = quads(op.d_out.data)[index];
  for (int64_t view = 0; view < op.shares.size; ++view) {
    quads(op.d_views.data)[view * quads_per_view + index] = d_out * op.shares[view];
  }
}

}  // namespace

void run(Device& device, const ScoreViews& op) {
  if (op.scores.empty()) return;
  run(device, MatMul{.a = op.views, .b = op.weight, .out = op.hidden});
  const ScoreTerms terms{op, op.views.rows / op.scores.size, all_quads(op.hidden) / op.scores.size};
  run_column_sums<ScoreTerms>(device, {{.terms = terms,
                                        .rows = terms.quads_per_view,
                                        .columns = static_cast<int32_t>(op.scores.size),
                                        .tile_columns = 1}});
}

void run(Device& device, const MixViews& op) {
  launch(device, mix_views_thread_per_quad, {std::max(all_quads(op.out), op.shares.size)}, op);
}

void run(Device& device, const MixViewsBackward& op) {
  run_column_sums<ScoreGradientTerms>(
      device,
      {{.terms = {op}, .rows = all_quads(op.d_out), .columns = static_cast<int32_t>(op.shares.size)}});
}

void run(Device& device, const ScoreViewsBackward& op) {
  run_column_sums<HiddenGradientTerms>(
      device, {{.terms = {op}, .rows = op.hidden.rows, .columns = used_quads(op.hidden.columns)}});
  launch(device, share_gradient_thread_per_quad, {all_quads(op.d_out)}, op);
  run(device, MatMul{.a = op.hidden,
                     .b = op.weight,
                     .transposed = Transposed::b,
                     .out = op.d_views,
                     .write = Write::add});
  run(device, MatMul{.a = op.views, .b = op.hidden, .transposed = Transposed::a, .out = op.d_weight});
}

}  // namespace metafuse::gpu
