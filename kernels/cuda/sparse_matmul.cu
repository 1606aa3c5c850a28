#include <stdexcept>

#include "kernels/cuda/operations.h"
#include "kernels/sparse_matmul.h"

namespace metafuse::gpu {

void run(Device& device, const SparseMatMul& op) {
  if (op.out.empty()) return;
  write_bias(device, op.bias, op.out, Write::assign);
  const int64_t entries = op.a.neighbours.size;
  if (entries == 0) return;
  if (entries > INT32_MAX) {
    throw std::length_error("cuSPARSE takes at most 2^31 - 1 non-zero features of a node type; use the CPU");
  }

  // Descriptors live on the host and are read during the call, so a graph needs none of them.
  const auto a = create<Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat>>(
      cusparseCreateConstCoo, op.a.rows, op.a.columns, entries, op.a_rows.data, op.a.neighbours.data,
      op.a_values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  const auto b = create<Owned<cusparseConstDnMatDescr_t, cusparseDestroyDnMat>>(
      cusparseCreateConstDnMat, op.b.rows, op.b.columns, op.b.stride(), op.b.data, CUDA_R_32F,
      CUSPARSE_ORDER_ROW);
  const auto out = create<Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>>(
      cusparseCreateDnMat, op.out.rows, op.out.columns, op.out.stride(), op.out.data, CUDA_R_32F,
      CUSPARSE_ORDER_ROW);

  // Before CUDA 13.1, this algorithm on an untransposed matrix is the only one that repeats exactly.
  const float one = 1;
  const auto call = [&](auto function, auto last_argument) {
    check(function(device.sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                   a.get(), b.get(), &one, out.get(), CUDA_R_32F, CUSPARSE_SPMM_COO_ALG2, last_argument));
  };
  size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  call(cusparseSpMM, device.scratch<char>(static_cast<int64_t>(bytes)));
}

}  // namespace metafuse::gpu
