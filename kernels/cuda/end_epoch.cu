#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/end_epoch.h"

namespace metafuse::gpu {
namespace {

__global__ void book_epoch_in_one_thread(EndEpoch op) {
  if (thread_index() == 0) op.advance();
}

__global__ void keep_best_thread_per_parameter(EndEpoch op) {
  const int64_t index = thread_index();
  if (index < op.best.size && op.state->improved) op.best[index] = op.parameters[index];
}

}  // namespace

void run(Device& device, const EndEpoch& op) {
  launch(device, book_epoch_in_one_thread, {1}, op);
  launch(device, keep_best_thread_per_parameter, {op.best.size}, op);
}

}  // namespace metafuse::gpu
