// A quad is two complex numbers. The angles' cosines and sines are taken once, by a launch of their own.
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/rotate.h"

namespace metafuse::gpu {
namespace {

/// Writes scale · exp(i · direction · angle) as a row of complex numbers, with its padding.
__global__ void __launch_bounds__(kBlockThreads) make_turns(Rotate op, float direction, float* turns) {
  const int64_t k = thread_index();
  if (2 * k >= op.x.stride()) return;
  const float angle = k < op.angles.columns ? direction * op.angles.data[k] : 0;
  turns[2 * k] = op.scale * cosf(angle);
  turns[2 * k + 1] = op.scale * sinf(angle);
}

const Quad* turns_of(Device& device, const Rotate& op, float direction) {
  auto* turns = device.scratch<float>(op.x.stride());
  launch(device, make_turns, {op.x.stride() / 2}, op, direction, turns);
  return reinterpret_cast<const Quad*>(turns);
}

__device__ Quad complex_products(Quad a, Quad b) {
  return {{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0], a[2] * b[2] - a[3] * b[3],
           a[2] * b[3] + a[3] * b[2]}};
}

__global__ void __launch_bounds__(kBlockThreads) rotate_rows(Rotate op, const Quad* turns) {
  const auto [row, lane] = row_and_lane(used_quads(op.x.columns));
  if (row < op.x.rows)
    quads(op.out.row(row))[lane] = complex_products(quads(op.x.row(row))[lane], turns[lane]);
}

struct AngleTerms {
  using Total = Floats<2>;

  RotateBackward op;
  const Quad* turns_back;

  __device__ Total term(int64_t row, int32_t quad) const {
    const Quad out = quads(op.forward.out.row(row))[quad];
    const Quad d_out = quads(op.d_out.row(row))[quad];
    Quad d_x = complex_products(d_out, turns_back[quad]);
    if (op.write == Write::add) d_x += Quad(quads(op.d_x.row(row))[quad]);
    quads(op.d_x.row(row))[quad] = d_x;
    return {{out[0] * d_out[1] - out[1] * d_out[0], out[2] * d_out[3] - out[3] * d_out[2]}};
  }

  __device__ void finish(int32_t quad, const Total& total) const {
    float* d_angles = op.d_angles.data + int64_t{2} * quad;
    d_angles[0] = total[0];
    d_angles[1] = total[1];
  }
};

}  // namespace

void run(Device& device, const Rotate& op) {
  launch(device, rotate_rows, {op.x.rows * used_quads(op.x.columns)}, op, turns_of(device, op, 1));
}

void run(Device& device, const RotateBackward& op) {
  run_column_sums<AngleTerms>(device, {{.terms = {op, turns_of(device, op.forward, -1)},
                                        .rows = op.d_x.rows,
                                        .columns = used_quads(op.d_x.columns)}});
}

}  // namespace metafuse::gpu
