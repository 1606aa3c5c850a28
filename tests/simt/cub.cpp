#include "tests/simt/cub.h"

#include <array>
#include <cstring>
#include <numeric>

#include "tests/simt/runtime.h"

namespace cub {
namespace {

namespace simt = metafuse::simt;

constexpr int kDigitBits = 8;

/// CUB's two-call protocol. It also reports an error that an earlier call left behind, as CUB does.
template <class Start>
cudaError_t size_or_start(void* space, size_t& bytes, int64_t count, cudaStream_t stream, Start start) {
  const size_t needed = 512 + count / 64;
  if (space == nullptr) {
    bytes = needed;
    return cudaSuccess;
  }
  if (bytes < needed) return cudaErrorInvalidValue;
  simt::require_on_device(space, needed, "CUB's working space");
  simt::enqueue(stream, [=] { std::memset(space, 0xFF, needed); });
  start();
  return cudaPeekAtLastError();
}

/// One stable pass, from the current buffers to the alternate ones.
void sort_by_digit(DoubleBuffer<int32_t> keys, DoubleBuffer<int32_t> values, int64_t count, int shift,
                   int bits) {
  const auto digit = [&](int64_t i) {
    return (static_cast<uint32_t>(keys.Current()[i]) >> shift) % (1U << bits);
  };
  std::array<int64_t, 1U << kDigitBits> next{};
  for (int64_t i = 0; i < count; ++i) ++next.at(digit(i));
  std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
  for (int64_t i = 0; i < count; ++i) {
    const int64_t slot = next.at(digit(i))++;
    keys.Alternate()[slot] = keys.Current()[i];
    values.Alternate()[slot] = values.Current()[i];
  }
}

}  // namespace

cudaError_t DeviceScan::ExclusiveSum(void* space, size_t& bytes, int64_t* values, int64_t count,
                                     cudaStream_t stream) {
  return size_or_start(space, bytes, count, stream, [&] {
    simt::require_on_device(values, count * sizeof(int64_t), "a scan's array");
    simt::enqueue(stream, [=] { std::exclusive_scan(values, values + count, values, int64_t{0}); });
  });
}

cudaError_t DeviceRadixSort::SortPairs(void* space, size_t& bytes, DoubleBuffer<int32_t>& keys,
                                       DoubleBuffer<int32_t>& values, int64_t count, int begin_bit,
                                       int end_bit, cudaStream_t stream) {
  simt::require(0 <= begin_bit && begin_bit < end_bit && end_bit <= 32, "a sort's bits lie inside its keys");
  return size_or_start(space, bytes, count, stream, [&] {
    for (const int32_t* array : {keys.Current(), keys.Alternate(), values.Current(), values.Alternate()}) {
      simt::require_on_device(array, count * sizeof(int32_t), "a sort's array");
    }
    for (int shift = begin_bit; shift < end_bit; shift += kDigitBits) {
      simt::enqueue(
          stream, [=] { sort_by_digit(keys, values, count, shift, std::min(kDigitBits, end_bit - shift)); });
      keys.selector = 1 - keys.selector;
      values.selector = 1 - values.selector;
    }
  });
}

}  // namespace cub
