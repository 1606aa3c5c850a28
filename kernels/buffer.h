// Owners of a back end's memory. They start zeroed and must not outlive the back end.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/backend.h"

namespace metafuse {

template <class T>
std::vector<std::remove_const_t<T>> download(Backend& backend, View<T> view) {
  std::vector<std::remove_const_t<T>> values(view.size);
  backend.download(values.data(), view.data, values.size() * sizeof(T));
  return values;
}

/// Row-major values, without the padding.
template <class T>
std::vector<std::remove_const_t<T>> download(Backend& backend, Matrix<T> matrix) {
  auto values = download(backend, matrix.flat());
  if (matrix.stride() == matrix.columns) return values;
  for (int64_t row = 1; row < matrix.rows; ++row) {
    std::copy_n(values.begin() + row * matrix.stride(), matrix.columns,
                values.begin() + row * matrix.columns);
  }
  values.resize(matrix.rows * matrix.columns);
  return values;
}

/// Takes row-major values with no padding, and pads a bounded number of rows at a time.
template <class T>
void upload(Backend& backend, Matrix<T> matrix, std::span<const std::type_identity_t<T>> values) {
  if (matrix.empty()) return;
  const int64_t batch = std::min(matrix.rows, ceil_div(1 << 20, matrix.stride()));
  std::vector<T> staged(batch * matrix.stride());
  for (int64_t first = 0; first < matrix.rows; first += batch) {
    const int64_t rows = std::min(batch, matrix.rows - first);
    for (int64_t row = 0; row < rows; ++row) {
      std::copy_n(&values[(first + row) * matrix.columns], matrix.columns, &staged[row * matrix.stride()]);
    }
    backend.upload(matrix.row(first), staged.data(), rows * matrix.stride() * sizeof(T));
  }
}

template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, int64_t size)
      : memory_(static_cast<T*>(backend.allocate(size * sizeof(T))), Release{&backend, size}) {}
  Buffer(Backend& backend, std::span<const T> values) : Buffer(backend, std::ssize(values)) {
    backend.upload(data(), values.data(), values.size_bytes());
  }

  T* data() const { return memory_.get(); }
  int64_t size() const { return memory_ ? memory_.get_deleter().size : 0; }
  View<T> view() const { return {data(), size()}; }
  operator View<T>() const { return view(); }
  operator View<const T>() const { return view(); }

 private:
  struct Release {
    Backend* backend;
    int64_t size;

    void operator()(T* memory) const { backend->release(memory, size * sizeof(T)); }
  };

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr, 0}};
};

template <class T = float>
class MatrixBuffer {
 public:
  MatrixBuffer() = default;
  MatrixBuffer(Backend& backend, int64_t rows, int32_t columns)
      : values_(backend, rows * padded(columns)), rows_(rows), columns_(columns) {}

  Matrix<T> view() const { return {values_.data(), rows_, columns_}; }
  operator Matrix<T>() const { return view(); }
  operator Matrix<const T>() const { return view(); }

 private:
  Buffer<T> values_;
  int64_t rows_ = 0;
  int32_t columns_ = 0;
};

}  // namespace metafuse
