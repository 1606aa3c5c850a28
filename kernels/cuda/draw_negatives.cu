#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/draw_negatives.h"

namespace metafuse::gpu {
namespace {

__global__ void draw_negatives_thread_per_slot(DrawNegatives op) {
  const int64_t slot = thread_index();
  if (slot < op.drawn.size) op.drawn[slot] = op.draw(op.key(), op.slots().row_of(slot), slot);
}

}  // namespace

void run(Device& device, const DrawNegatives& op) {
  launch(device, draw_negatives_thread_per_slot, {op.drawn.size}, op);
}

}  // namespace metafuse::gpu
