// All that the kernels need of nvcc beyond plain C++. tests/simt puts its own file in this one's place.
#pragma once

#include <cuda_runtime.h>

namespace metafuse::gpu {

/// A kernel parameter that is read in place. Mark it __grid_constant__.
template <class T>
using InPlace = const T;

/// The block's one object of this type, which starts uninitialised.
template <class T>
__device__ T& shared_memory() {
  __shared__ T object;
  return object;
}

/// Two instructions. Its error grows with |x|, which softmax weights can bear: they shrink faster.
__device__ inline float fast_exp(float x) { return __expf(x); }

template <class Kernel, class... Arguments>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, Kernel kernel, const Arguments&... arguments) {
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace metafuse::gpu
