#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/team.h"
#include "kernels/matmul.h"

namespace metafuse::gpu {
namespace {

/// A thin product, such as a classifier's, is faster in one plain launch than in cuBLAS's two or three.
constexpr int64_t kThinSide = 16, kMostThinWeights = 1024;

__device__ void finish_product(const MatMul& op, int64_t row, int32_t quad, Quad product) {
  if (!op.bias.empty()) product += Quad(quads(op.bias.data)[quad]);
  if (op.write == Write::add) product += Quad(quads(op.out.row(row))[quad]);
  quads(op.out.row(row))[quad] = product;
}

/// A team shares the inner dimension.
__global__ void multiply_thin_team_per_quad(MatMul op, int32_t team_size) {
  const auto [team, member] = row_and_lane(team_size);
  const auto [row, quad] = row_and_lane(used_quads(op.out.columns), team);
  if (row >= op.out.rows) return;
  const bool b_is_transposed = op.transposed == Transposed::b;
  Quad product{};
#pragma unroll 1
  for (int32_t inner = member; inner < used_quads(op.a.columns); inner += team_size) {
    const Quad a = quads(op.a.row(row))[inner];
    for (int32_t k = 0; k < kQuad; ++k) {
      const int32_t b_row = (b_is_transposed ? quad : inner) * kQuad + k;
      const Quad b = b_row < op.b.rows ? quads(op.b.row(b_row))[b_is_transposed ? inner : quad] : Quad{};
      if (b_is_transposed) {
        product[k] += a.dot(b);
      } else {
        product.add(a[k], b);
      }
    }
  }
  sum_over_team(product.values, team_size);
  if (member == 0) finish_product(op, row, quad, product);
}

void multiply_thin(Device& device, const MatMul& op) {
  constexpr int32_t kQuadsPerMember = 2;
  const auto team_size = static_cast<int32_t>(
      std::bit_floor<uint32_t>(std::clamp(used_quads(op.a.columns) / kQuadsPerMember, 1, kWarpLanes)));
  launch(device, multiply_thin_team_per_quad, {op.out.rows * used_quads(op.out.columns) * team_size}, op,
         team_size);
}

/// aᵀ · b as a sum over their rows. A column is a quad of the result, and neighbours take neighbouring rows
/// of it.
struct OuterProductTerms {
  using Total = Quad;

  MatMul op;

  __device__ Quad term(int64_t row, int32_t column) const {
    return Quad(quads(op.b.row(row))[column / op.a.columns]) * op.a.row(row)[column % op.a.columns];
  }
  __device__ void finish(int32_t column, const Quad& total) const {
    finish_product(op, column % op.a.columns, column / op.a.columns, total);
  }
};

void multiply_with_cublas(Device& device, const MatMul& op, int64_t inner) {
  // A product with no inner dimension leaves the bias.
  if (!op.bias.empty()) multiply_thin(device, {.bias = op.bias, .out = op.out, .write = op.write});
  // cuBLAS is column-major, so it sees every matrix transposed and computes outᵀ = bᵀ · aᵀ.
  const auto form = [&](Transposed factor) { return op.transposed == factor ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float one = 1;
  const float kept = !op.bias.empty() || op.write == Write::add ? 1 : 0;
  check(cublasSgemm_64(device.blas(), form(Transposed::b), form(Transposed::a), op.out.columns, op.out.rows,
                       inner, &one, op.b.data, op.b.stride(), op.a.data, op.a.stride(), &kept, op.out.data,
                       op.out.stride()));
}

struct RowTerms {
  using Total = Quad;

  SumRows op;

  __device__ Quad term(int64_t row, int32_t quad) const { return quads(op.x.row(row))[quad]; }
  __device__ void finish(int32_t quad, const Quad& total) const { quads(op.out.data)[quad] = total; }
};

}  // namespace

void run(Device& device, const MatMul& op) {
  if (op.out.empty()) return;
  const bool sums_over_rows = op.transposed == Transposed::a;
  const int64_t inner = sums_over_rows ? op.a.rows : op.a.columns;
  const int64_t weight_rows = sums_over_rows ? op.out.rows : inner;
  const bool is_thin = std::min<int64_t>(weight_rows, op.out.columns) <= kThinSide &&
                       weight_rows * op.out.columns <= kMostThinWeights;
  if (inner == 0) {
    multiply_thin(device, {.bias = op.bias, .out = op.out, .write = op.write});
  } else if (!is_thin) {
    multiply_with_cublas(device, op, inner);
  } else if (sums_over_rows) {
    run_column_sums<OuterProductTerms>(
        device, {{.terms = {op}, .rows = inner, .columns = op.a.columns * used_quads(op.out.columns)}});
  } else {
    multiply_thin(device, op);
  }
}

void run(Device& device, const SumRows& op) {
  run_column_sums<RowTerms>(device,
                            {{.terms = {op}, .rows = op.x.rows, .columns = used_quads(op.out.columns)}});
}

}  // namespace metafuse::gpu
