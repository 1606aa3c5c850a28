// Borrowed windows onto a back end's memory. Only operations may read through them.
#pragma once

#include <concepts>
#include <cstdint>

#ifdef __CUDACC__
#define MF_HOST_DEVICE __host__ __device__
#else
#define MF_HOST_DEVICE
#endif

namespace metafuse {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

MF_HOST_DEVICE constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// Rows start on a cache line and fill whole vectors on every back end, so no loop has a tail.
inline constexpr int64_t kRowAlignment = 16;

MF_HOST_DEVICE constexpr int64_t padded(int64_t columns) {
  return ceil_div(columns, kRowAlignment) * kRowAlignment;
}

template <class T>
struct View {
  T* data = nullptr;
  int64_t size = 0;

  MF_HOST_DEVICE T& operator[](int64_t index) const { return data[index]; }
  MF_HOST_DEVICE bool empty() const { return size == 0; }
  MF_HOST_DEVICE View slice(int64_t first, int64_t count) const { return {data + first, count}; }

  template <std::same_as<const T> ConstT>
  MF_HOST_DEVICE operator View<ConstT>() const {
    return {data, size};
  }
};

/// Row-major, with each row padded to `stride()`. The padding of a float matrix is zero: allocation
/// makes it so, and every operation may rely on it and must keep it so. A bias is a one-row matrix.
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t rows = 0;
  int32_t columns = 0;

  MF_HOST_DEVICE int64_t stride() const { return padded(columns); }
  MF_HOST_DEVICE T* row(int64_t index) const { return data + index * stride(); }
  MF_HOST_DEVICE bool empty() const { return rows == 0 || columns == 0; }
  MF_HOST_DEVICE Matrix slice(int64_t first, int64_t count) const { return {row(first), count, columns}; }
  MF_HOST_DEVICE View<T> flat() const { return {data, rows * stride()}; }

  template <std::same_as<const T> ConstT>
  MF_HOST_DEVICE operator Matrix<ConstT>() const {
    return {data, rows, columns};
  }
};

/// Whether a result replaces its destination, which is then never read, or is added to it.
enum class Write : std::uint8_t { assign, add };

}  // namespace metafuse
