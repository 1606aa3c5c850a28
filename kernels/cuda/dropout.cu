#include "kernels/cuda/floats.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/dropout.h"

namespace metafuse::gpu {
namespace {

__global__ void dropout_thread_per_quad(Dropout op) {
  const auto [row, lane] = row_and_lane(used_quads(op.out.columns));
  if (row >= op.out.rows) return;
  const Quad x = quads(op.x.row(row))[lane];
  Quad out{};
  if (op.write == Write::add) out = quads(op.out.row(row))[lane];
  const Quad gate = op.gate.empty() ? Quad{{1, 1, 1, 1}} : Quad(quads(op.gate.row(row))[lane]);
  const DropoutMask mask = op.dropout.mask(Purpose::feature_dropout);
  const uint32_t row_word = mask.row_word(row);
  for (int32_t k = 0; k < kQuad; ++k) {
    const bool is_open = !(gate[k] <= 0);  // As it is for a NaN.
    out[k] +=
        select(is_open && mask.keeps(row_word * mask.column_word(lane * kQuad + k)), x[k] * mask.scale, 0);
  }
  quads(op.out.row(row))[lane] = out;
}

}  // namespace

void run(Device& device, const Dropout& op) {
  launch(device, dropout_thread_per_quad, {op.out.rows * used_quads(op.out.columns)}, op);
}

}  // namespace metafuse::gpu
