// Blocks of the output go to the threads. Where they are few, as in a weight's gradient, the inner
// dimension is cut too, and the parts are added in order.
#include "kernels/matmul.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/product.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kRowsPerBlock = 16 * kTileRows;
constexpr int64_t kColumnsPerBlock = 512;
constexpr int64_t kInnerPerPass = 128;
constexpr int64_t kEnoughJobs = 32;

void multiply_block(LeftFactor a, Matrix<const float> b, Range rows, Range columns, Range inner,
                    const float* bias, Matrix<float> out, Write write) {
  for (int64_t row = rows.begin; row < rows.end; row += kRowsPerBlock) {
    const Matrix<float> block = out.slice(row, std::min(kRowsPerBlock, rows.end - row));
    multiply_columns(a.from(row, inner.begin), b.slice(inner.begin, std::min(kInnerPerPass, inner.size())),
                     bias, block, columns, write);
    for (int64_t k = inner.begin + kInnerPerPass; k < inner.end; k += kInnerPerPass) {
      multiply_columns(a.from(row, k), b.slice(k, std::min(kInnerPerPass, inner.end - k)), nullptr, block,
                       columns, Write::add);
    }
  }
}

}  // namespace

void execute(Context& context, const MatMul& op) {
  if (op.out.empty()) return;
  const LeftFactor a =
      op.transposed == Transposed::a ? LeftFactor::transposed(op.a) : LeftFactor::plain(op.a);
  Matrix<const float> b = op.b;
  if (op.transposed == Transposed::b) b = transposed_copy(context, op.b);
  const float* bias = op.bias.empty() ? nullptr : op.bias.data;
  const Blocks rows(op.out.rows, kRowsPerBlock);
  const Blocks columns(op.out.stride(), kColumnsPerBlock);
  const int64_t blocks = rows.count() * columns.count();
  const Blocks parts(b.rows, 2 * kInnerPerPass, std::max<int64_t>(1, kEnoughJobs / blocks));
  if (parts.count() <= 1) {
    context.parallel_for(blocks, [&](int64_t block, int /*worker*/) {
      multiply_block(a, b, rows[block / columns.count()], columns[block % columns.count()], {0, b.rows}, bias,
                     op.out, op.write);
    });
    return;
  }
  const int64_t size = op.out.flat().size;
  float* partials = context.scratch(parts.count() * size);
  context.parallel_for(parts.count() * blocks, [&](int64_t job, int /*worker*/) {
    const int64_t part = job / blocks;
    multiply_block(a, b, rows[job % blocks / columns.count()], columns[job % columns.count()], parts[part],
                   part == 0 ? bias : nullptr, {partials + part * size, op.out.rows, op.out.columns},
                   Write::assign);
  });
  context.for_ranges(size, 2048, [&](Range range) {
    for (int64_t i = range.begin; i < range.end; i += kLanes) {
      Value sum;
      for (int64_t part = 0; part < parts.count(); ++part) sum = sum + load(partials + part * size + i);
      write_to(op.out.data + i, sum, op.write);
    }
  });
}

void execute(Context& context, const SumRows& op) {
  const Blocks blocks(op.x.rows, 512);
  const int64_t stride = op.x.stride();
  const Matrix<float> partials = context.scratch_rows(blocks.count(), stride);
  context.parallel_for(blocks.count(), [&](int64_t block, int /*worker*/) {
    sum_partials(op.x.slice(blocks[block].begin, blocks[block].size()), 0, stride, partials.row(block));
  });
  sum_partials(partials, 0, stride, op.out.data);
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
