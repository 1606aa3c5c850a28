#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/matmul.h"

namespace metafuse::gpu {
namespace {

__global__ void bias_thread_per_quad(Matrix<const float> bias, Matrix<float> out, Write write) {
  const auto [row, lane] = row_and_lane(used_quads(out.columns));
  if (row >= out.rows) return;
  Quad value{};
  if (!bias.empty()) value = quads(bias.data)[lane];
  if (write == Write::add) value += Quad(quads(out.row(row))[lane]);
  quads(out.row(row))[lane] = value;
}

struct RowTerms {
  using Total = Quad;

  SumRows op;

  __device__ Quad term(int64_t row, int32_t quad) const { return quads(op.x.row(row))[quad]; }
  __device__ void finish(int32_t quad, const Quad& total) const { quads(op.out.data)[quad] = total; }
};

}  // namespace

void write_bias(Device& device, Matrix<const float> bias, Matrix<float> out, Write write) {
  if (bias.empty() && write == Write::add) return;
  launch(device, bias_thread_per_quad, {out.rows * used_quads(out.columns)}, bias, out, write);
}

void run(Device& device, const MatMul& op) {
  if (op.out.empty()) return;
  const int64_t inner = op.transposed == Transposed::a ? op.a.rows : op.a.columns;
  const bool starts_from_bias = !op.bias.empty() || inner == 0;
  if (starts_from_bias) write_bias(device, op.bias, op.out, op.write);
  if (inner == 0) return;

  // cuBLAS is column-major, so it sees every matrix transposed and computes outᵀ = bᵀ · aᵀ.
  const auto form = [&](Transposed factor) { return op.transposed == factor ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float one = 1;
  const float kept = starts_from_bias || op.write == Write::add ? 1 : 0;
  check(cublasSgemm_64(device.blas(), form(Transposed::b), form(Transposed::a), op.out.columns, op.out.rows,
                       inner, &one, op.b.data, op.b.stride(), op.a.data, op.a.stride(), &kept, op.out.data,
                       op.out.stride()));
}

void run(Device& device, const SumRows& op) {
  run_column_sums<RowTerms>(device,
                            {{.terms = {op}, .rows = op.x.rows, .columns = used_quads(op.out.columns)}});
}

}  // namespace metafuse::gpu
