// Stands in for the CUB functions that the back end calls, in the types that it calls them with.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// These keep CUB's names.
namespace cub {

template <class T>
struct DoubleBuffer {
  T* d_buffers[2];
  int selector = 0;

  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  T* Current() const { return d_buffers[selector]; }
  T* Alternate() const { return d_buffers[1 - selector]; }
};

struct DeviceScan {
  static cudaError_t ExclusiveSum(void* space, size_t& bytes, int64_t* values, int64_t count,
                                  cudaStream_t stream);
};

struct DeviceRadixSort {
  static cudaError_t SortPairs(void* space, size_t& bytes, DoubleBuffer<int32_t>& keys,
                               DoubleBuffer<int32_t>& values, int64_t count, int begin_bit, int end_bit,
                               cudaStream_t stream);
};

}  // namespace cub
