// Stands in for cuSPARSE, in the one form whose results repeat exactly.
#include <cusparse.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "tests/simt/runtime.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are cuSPARSE's.
struct cusparseContext {
  cudaStream_t stream = nullptr;
};

struct cusparseSpMatDescr {
  int64_t rows, columns, entries;
  const int32_t *entry_rows, *entry_columns;
  const float* values;
};

struct cusparseDnMatDescr {
  int64_t rows, columns, leading;
  const float* values;
  float* writable = nullptr;
};

namespace metafuse::simt {
namespace {

/// Any size would do that changes with the shape, as the real one does.
size_t spmm_buffer_bytes(const cusparseSpMatDescr& a, const cusparseDnMatDescr& c) {
  return (a.entries / 256 + 1) * c.columns * sizeof(float);
}

void multiply_sparse(float alpha, const cusparseSpMatDescr& a, const cusparseDnMatDescr& b, float beta,
                     const cusparseDnMatDescr& c) {
  std::vector<double> sums;
  int64_t entry = 0;
  for (int64_t row = 0; row < a.rows; ++row) {
    sums.assign(c.columns, 0);
    for (; entry < a.entries && a.entry_rows[entry] == row; ++entry) {
      const int64_t inner = a.entry_columns[entry];
      require(inner >= 0 && inner < a.columns, "COO columns are in range");
      const double value = a.values[entry];
      for (int64_t i = 0; i < c.columns; ++i) sums[i] += value * b.values[inner * b.leading + i];
    }
    float* out = c.writable + row * c.leading;
    for (int64_t i = 0; i < c.columns; ++i) {
      out[i] = alpha * static_cast<float>(sums[i]) + (beta == 0 ? 0 : beta * out[i]);
    }
  }
  require(entry == a.entries, "COO entries are sorted by row, and in range");
}

cusparseDnMatDescr describe_dense(int64_t rows, int64_t columns, int64_t leading, const void* values,
                                  cudaDataType type, cusparseOrder_t order) {
  require(type == CUDA_R_32F && order == CUSPARSE_ORDER_ROW, "dense matrices are row-major floats");
  require(rows > 0 && columns > 0 && leading >= columns, "a dense matrix is not empty, and its rows fit ld");
  require_on_device(values, ((rows - 1) * leading + columns) * sizeof(float), "a dense matrix");
  return {rows, columns, leading, static_cast<const float*>(values)};
}

}  // namespace

extern "C" {

const char* cusparseGetErrorString(cusparseStatus_t /*status*/) {
  return "the emulated library refused a call";
}

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = new cusparseContext;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  delete handle;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateConstCoo(cusparseConstSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                        int64_t entries, const void* entry_rows, const void* entry_columns,
                                        const void* values, cusparseIndexType_t index_type,
                                        cusparseIndexBase_t base, cudaDataType type) {
  require(index_type == CUSPARSE_INDEX_32I && base == CUSPARSE_INDEX_BASE_ZERO && type == CUDA_R_32F,
          "sparse matrices are floats with 32-bit indices from zero");
  require(entries > 0 && entries <= std::min<int64_t>(INT32_MAX, rows * columns),
          "a sparse matrix has entries, and no more than fit it and its indices");
  for (const void* array : {entry_rows, entry_columns, values})
    require_on_device(array, entries * 4, "a COO array");
  *matrix = new cusparseSpMatDescr{rows,
                                   columns,
                                   entries,
                                   static_cast<const int32_t*>(entry_rows),
                                   static_cast<const int32_t*>(entry_columns),
                                   static_cast<const float*>(values)};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateConstDnMat(cusparseConstDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                          int64_t leading, const void* values, cudaDataType type,
                                          cusparseOrder_t order) {
  *matrix = new cusparseDnMatDescr(describe_dense(rows, columns, leading, values, type, order));
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                     int64_t leading, void* values, cudaDataType type,
                                     cusparseOrder_t order) {
  *matrix = new cusparseDnMatDescr(describe_dense(rows, columns, leading, values, type, order));
  (*matrix)->writable = static_cast<float*>(values);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t form_a,
                                         cusparseOperation_t form_b, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                                         const void* /*beta*/, cusparseDnMatDescr_t c, cudaDataType type,
                                         cusparseSpMMAlg_t algorithm, size_t* bytes) {
  require(algorithm == CUSPARSE_SPMM_COO_ALG2 && form_a == CUSPARSE_OPERATION_NON_TRANSPOSE &&
              form_b == CUSPARSE_OPERATION_NON_TRANSPOSE && type == CUDA_R_32F,
          "cusparseSpMM runs COO_ALG2 on untransposed floats");
  require(a->columns == b->rows && a->rows == c->rows && b->columns == c->columns,
          "cusparseSpMM's shapes agree");
  *bytes = spmm_buffer_bytes(*a, *c);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t form_a, cusparseOperation_t form_b,
                              const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType type,
                              cusparseSpMMAlg_t algorithm, void* buffer) {
  size_t bytes = 0;
  cusparseSpMM_bufferSize(handle, form_a, form_b, alpha, a, b, beta, c, type, algorithm, &bytes);
  require_on_device(buffer, bytes, "cusparseSpMM's buffer");
  const float scale = *static_cast<const float*>(alpha);
  const float kept = *static_cast<const float*>(beta);
  const cudaError_t status = enqueue(handle->stream, [=, sparse = *a, dense = *b, out = *c] {
    std::memset(buffer, 0xFF, bytes);
    multiply_sparse(scale, sparse, dense, kept, out);
  });
  return status == cudaSuccess ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
}  // namespace metafuse::simt
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
