// CUB's sort. It lives beside the scan because CUB is slow to compile, so one file includes it.
#pragma once

#include "kernels/cuda/device.h"

namespace metafuse::gpu {

/// An array, and a spare one of its size. A sort leaves its result in either, and says which.
struct SortBuffers {
  int32_t* current = nullptr;
  int32_t* spare = nullptr;
};

/// A stable sort of `count` pairs, whose keys lie in [0, key_bound).
void sort_pairs(Device& device, SortBuffers& keys, SortBuffers& values, int64_t count, int64_t key_bound);

/// offsets[key] = count_below(sorted, key). Defined in transpose.cu.
void find_offsets(Device& device, View<const int32_t> sorted, View<int64_t> offsets);

MF_HOST_DEVICE inline int64_t count_below(View<const int32_t> sorted, int64_t key) {
  int64_t low = 0;
  for (int64_t high = sorted.size; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace metafuse::gpu
