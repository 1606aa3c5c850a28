#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/scale.h"

namespace metafuse::gpu {
namespace {

__global__ void scale_thread_per_value(Scale op) {
  if (const int64_t index = thread_index(); index < op.values.size) op.values[index] *= op.factor;
}

}  // namespace

void run(Device& device, const Scale& op) { launch(device, scale_thread_per_value, {op.values.size}, op); }

}  // namespace metafuse::gpu
