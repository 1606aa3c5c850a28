#include "kernels/cuda/floats.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/gather_rows.h"

namespace metafuse::gpu {
namespace {

__global__ void gather_thread_per_quad(GatherRows op) {
  const auto [row, lane] = row_and_lane(used_quads(op.out.columns));
  if (row >= op.out.rows) return;
  const int32_t from = op.rows[row];
  quads(op.out.row(row))[lane] = from == kNoRow ? Quad{} : Quad(quads(op.x.row(from))[lane]);
}

}  // namespace

void run(Device& device, const GatherRows& op) {
  launch(device, gather_thread_per_quad, {op.out.rows * used_quads(op.out.columns)}, op);
}

}  // namespace metafuse::gpu
