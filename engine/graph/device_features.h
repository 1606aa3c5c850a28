// A node type's features in a back end's memory, and the two products that a projection needs of them.
#pragma once

#include <optional>

#include "engine/graph/device_csr.h"

namespace metafuse {

class DeviceFeatures {
 public:
  struct Sparse {
    Sparse(Backend& backend, const SparseMatrix& matrix);

    DeviceCsr pattern;
    Buffer<float> values;
  };

  /// A type with no features has zero columns.
  DeviceFeatures(Backend& backend, int32_t nodes, const Features& features);

  int32_t nodes() const { return nodes_; }
  int32_t columns() const { return columns_; }

  /// Has no columns if the features are sparse.
  Matrix<float> dense() const { return dense_; }

  /// out = features · weight + bias
  void multiply(Matrix<const float> weight, Matrix<const float> bias, Matrix<float> out) const;
  /// out = featuresᵀ · x
  void multiply_transposed(Matrix<const float> x, Matrix<float> out) const;

 private:
  Backend* backend_;
  int32_t nodes_, columns_ = 0;
  MatrixBuffer<float> dense_;
  std::optional<Sparse> sparse_, sparse_transposed_;
};

}  // namespace metafuse
