#include "engine/graph/device_features.h"

#include "kernels/matmul.h"
#include "kernels/sparse_matmul.h"

namespace metafuse {

DeviceFeatures::Sparse::Sparse(Backend& backend, const SparseMatrix& matrix)
    : pattern(backend, matrix), values(backend, matrix.values) {}

DeviceFeatures::DeviceFeatures(Backend& backend, int32_t nodes, const Features& features)
    : backend_(&backend), nodes_(nodes), dense_(backend, nodes, 0) {
  if (const auto* sparse = std::get_if<SparseMatrix>(&features)) {
    columns_ = sparse->columns;
    sparse_.emplace(backend, *sparse);
    sparse_transposed_.emplace(backend, transposed(*sparse));
  } else if (const auto* dense = std::get_if<DenseMatrix>(&features)) {
    columns_ = dense->columns;
    dense_ = MatrixBuffer<float>(backend, nodes, columns_);
    upload(backend, dense_.view(), dense->values);
  }
}

void DeviceFeatures::multiply(Matrix<const float> weight, Matrix<const float> bias, Matrix<float> out) const {
  if (const auto& a = sparse_) {
    backend_->run(SparseMatMul{a->pattern.view(), a->values, weight, bias, out});
  } else {
    backend_->run(MatMul{.a = dense_, .b = weight, .bias = bias, .out = out});
  }
}

void DeviceFeatures::multiply_transposed(Matrix<const float> x, Matrix<float> out) const {
  if (const auto& a = sparse_transposed_) {
    backend_->run(SparseMatMul{a->pattern.view(), a->values, x, {}, out});
  } else if (columns_ > 0) {
    backend_->run(MatMul{.a = dense_, .b = x, .transposed = Transposed::a, .out = out});
  }
}

}  // namespace metafuse
