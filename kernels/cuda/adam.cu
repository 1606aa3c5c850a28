#include "kernels/adam.h"
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"

namespace metafuse::gpu {
namespace {

__global__ void adam_thread_per_quad(Adam op) {
  const int64_t index = thread_index();
  if (index >= op.parameters.size / kQuad) return;
  const Quad gradient = quads(op.gradients.data)[index];
  Quad parameter = quads(op.parameters.data)[index];
  Quad mean = quads(op.means.data)[index];
  Quad square = quads(op.squares.data)[index];
  const AdamRates rates = op.rates();
  for (int32_t k = 0; k < kQuad; ++k) adam_update(rates, gradient[k], parameter[k], mean[k], square[k]);
  quads(op.parameters.data)[index] = parameter;
  quads(op.means.data)[index] = mean;
  quads(op.squares.data)[index] = square;
}

struct SquareTerms {
  using Total = float;

  SumSquares op;

  __device__ float term(int64_t index, int32_t /*column*/) const {
    const Quad values = quads(op.x.data)[index];
    return values.dot(values);
  }
  __device__ void finish(int32_t /*column*/, float total) const { *op.sum = total; }
};

}  // namespace

void run(Device& device, const SumSquares& op) {
  run_column_sums<SquareTerms>(device, {{.terms = {op}, .rows = op.x.size / kQuad, .columns = 1}});
}

void run(Device& device, const Adam& op) {
  launch(device, adam_thread_per_quad, {op.parameters.size / kQuad}, op);
}

}  // namespace metafuse::gpu
