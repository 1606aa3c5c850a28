#include "kernels/cuda/scan.h"

#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/operations.h"
#include "kernels/scan.h"

namespace metafuse::gpu {
namespace {

/// A CUB function reports the size of its working space when given none, and runs when given some.
template <class Call>
void run_cub(Device& device, Call call) {
  cudaGetLastError();  // CUB would report an error that has already been thrown as its own.
  size_t bytes = 0;
  check(call(nullptr, bytes));
  check(call(device.scratch<char>(static_cast<int64_t>(bytes)), bytes));
}

}  // namespace

void run(Device& device, const ExclusiveScan& op) {
  if (op.values.empty()) return;
  run_cub(device, [&](void* space, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(space, bytes, op.values.data, op.values.size, device.stream());
  });
}

void sort_pairs(Device& device, SortBuffers& keys, SortBuffers& values, int64_t count, int64_t key_bound) {
  if (count == 0 || key_bound <= 1) return;
  const auto key_bits = static_cast<int>(std::bit_width(static_cast<uint32_t>(key_bound - 1)));
  cub::DoubleBuffer<int32_t> cub_keys(keys.current, keys.spare);
  cub::DoubleBuffer<int32_t> cub_values(values.current, values.spare);
  run_cub(device, [&](void* space, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, cub_keys, cub_values, count, 0, key_bits,
                                           device.stream());
  });
  keys = {cub_keys.Current(), cub_keys.Alternate()};
  values = {cub_values.Current(), cub_values.Alternate()};
}

}  // namespace metafuse::gpu
