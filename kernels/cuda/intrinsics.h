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

/// __expf less its care for denormal results, so two instructions. Its relative error grows with |x|, which
/// softmax weights can bear: they shrink faster.
__device__ inline float fast_exp(float x) {
  constexpr float kLog2E = 1.44269504F;
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * kLog2E));
  return result;
}

template <class Kernel, class... Arguments>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, Kernel kernel, const Arguments&... arguments) {
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace metafuse::gpu
