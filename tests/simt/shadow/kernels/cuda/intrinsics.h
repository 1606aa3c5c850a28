// Takes the place of kernels/cuda/intrinsics.h, and of what nvcc builds in, so that g++ compiles the kernels.
#pragma once

#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "tests/simt/runtime.h"

// These keep CUDA's names.
#define __launch_bounds__(...)

inline void __syncthreads(metafuse::simt::Site site = metafuse::simt::Site::here()) {
  metafuse::simt::wait_for_block(site);
}

inline uint32_t __ballot_sync(uint32_t mask, bool vote,
                              metafuse::simt::Site site = metafuse::simt::Site::here()) {
  return metafuse::simt::exchange_in_warp(mask, vote ? 1 : 0, threadIdx.x % metafuse::simt::kWarpSize, site)
      .ballot;
}

inline void __syncwarp(uint32_t mask = 0xFFFFFFFFU,
                       metafuse::simt::Site site = metafuse::simt::Site::here()) {
  __ballot_sync(mask, false, site);
}

template <class T>
T __shfl_sync(uint32_t mask, T value, uint32_t lane,
              metafuse::simt::Site site = metafuse::simt::Site::here()) {
  const auto result = metafuse::simt::exchange_in_warp(mask, std::bit_cast<uint32_t>(value),
                                                       lane % metafuse::simt::kWarpSize, site);
  return std::bit_cast<T>(static_cast<uint32_t>(result.value));
}

template <class T>
T __shfl_up_sync(uint32_t mask, T value, uint32_t distance,
                 metafuse::simt::Site site = metafuse::simt::Site::here()) {
  const uint32_t lane = threadIdx.x % metafuse::simt::kWarpSize;
  return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane, site);
}

template <class T>
T __shfl_xor_sync(uint32_t mask, T value, uint32_t lane_bits,
                  metafuse::simt::Site site = metafuse::simt::Site::here()) {
  return __shfl_sync(mask, value, threadIdx.x ^ lane_bits, site);
}

// One thread runs at a time, so these need no more than their effect. No atomic takes a float, on purpose.
inline void __threadfence() {}
inline uint32_t atomicOr(uint32_t* word, uint32_t bits) { return std::exchange(*word, *word | bits); }
inline unsigned long long atomicAdd(unsigned long long* word, unsigned long long amount) {
  return std::exchange(*word, *word + amount);
}
inline int atomicAdd(int* word, int amount) { return std::exchange(*word, *word + amount); }
inline uint32_t atomicInc(uint32_t* word, uint32_t most) {
  return std::exchange(*word, *word >= most ? 0 : *word + 1);
}

inline int __popc(uint32_t bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

namespace metafuse::gpu {

template <class T>
using InPlace = const T&;

template <class T>
T& shared_memory() {
  static_assert(std::is_trivial_v<T> && sizeof(T) <= 48 * 1024);
  static const char kKey = 0;
  return *static_cast<T*>(simt::block_memory(&kKey, sizeof(T)));
}

inline float fast_exp(float x) { return std::exp(x); }

template <class Kernel, class... Arguments>
cudaError_t start_kernel(const cudaLaunchConfig_t& config, Kernel kernel, const Arguments&... arguments) {
  static_assert((std::is_trivially_copyable_v<Arguments> && ...), "a launch copies its arguments' bytes");
  return simt::enqueue_kernel(config, sizeof(std::tuple<Arguments...>), [=] { kernel(arguments...); });
}

}  // namespace metafuse::gpu
