// Stands in for cuBLAS.
#include <cublas_v2.h>

#include <algorithm>
#include <vector>

#include "tests/simt/runtime.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are cuBLAS's.
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace metafuse::simt {
namespace {

/// A column-major matrix, of `rows` × `columns` after its transposition if any.
struct BlasOperand {
  const float* values;
  int64_t rows, columns, leading;
  cublasOperation_t operation = CUBLAS_OP_N;

  float at(int64_t row, int64_t column) const {
    return operation == CUBLAS_OP_N ? values[column * leading + row] : values[row * leading + column];
  }

  void check(const char* name) const {
    const int64_t stored_rows = operation == CUBLAS_OP_N ? rows : columns;
    const int64_t stored_columns = operation == CUBLAS_OP_N ? columns : rows;
    require(rows >= 0 && columns >= 0, "cublasSgemm's sizes are not negative");
    require(leading >= std::max<int64_t>(1, stored_rows), "a leading dimension is at least max(1, rows)");
    if (rows == 0 || columns == 0) return;
    require_on_device(values, ((stored_columns - 1) * leading + stored_rows) * sizeof(float), name);
  }
};

/// Sums are in double precision: the real library's order is its own, and a plain loop's is far worse.
void multiply(float alpha, const BlasOperand& a, const BlasOperand& b, float beta, float* c, int64_t ldc) {
  std::vector<double> sums;
  for (int64_t column = 0; column < b.columns; ++column) {
    sums.assign(a.rows, 0);
    for (int64_t inner = 0; inner < a.columns; ++inner) {
      const double factor = b.at(inner, column);
      for (int64_t row = 0; row < a.rows; ++row) sums[row] += a.at(row, inner) * factor;
    }
    float* out = c + column * ldc;
    for (int64_t row = 0; row < a.rows; ++row) {
      out[row] = alpha * static_cast<float>(sums[row]) + (beta == 0 ? 0 : beta * out[row]);
    }
  }
}

}  // namespace

extern "C" {

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "the emulated library refused a call"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream};  // As in the real one, this forgets the workspace.
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  require(reinterpret_cast<uintptr_t>(workspace) % 256 == 0, "cuBLAS's workspace is aligned to 256 bytes");
  require_on_device(workspace, bytes, "cuBLAS's workspace");
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_64(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                              int64_t m, int64_t n, int64_t k, const float* alpha, const float* a,
                              int64_t lda, const float* b, int64_t ldb, const float* beta, float* c,
                              int64_t ldc) {
  require(handle->has_workspace || !is_capturing(handle->stream), "a captured cuBLAS call has a workspace");
  const BlasOperand left{a, m, k, lda, transa};
  const BlasOperand right{b, k, n, ldb, transb};
  left.check("cublasSgemm's A");
  right.check("cublasSgemm's B");
  BlasOperand{c, m, n, ldc}.check("cublasSgemm's C");
  require(c != a && c != b, "cublasSgemm's C is neither A nor B");
  const cudaError_t status = enqueue(
      handle->stream, [=, scale = *alpha, kept = *beta] { multiply(scale, left, right, kept, c, ldc); });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
}  // namespace metafuse::simt
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
