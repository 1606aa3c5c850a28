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

/// Rows this long fall into so few cache sets that a job does better to pack its factors first.
constexpr int64_t kPackedFrom = 256;
constexpr int64_t kPackedRowsPerJob = 6 * kRowsPerBlock;
constexpr int64_t kPackedInnerPerPass = 256;
constexpr int64_t kPackedFloats = kPackedInnerPerPass * (kColumnsPerBlock + kRowsPerBlock);

struct ProductJob {
  LeftFactor a;
  Matrix<const float> b;
  Range rows, columns, inner;
  const float* bias;
  Matrix<float> out;
  Write write;

  Matrix<float> block_at(int64_t row) const {
    return out.slice(row, std::min(kRowsPerBlock, rows.end - row));
  }
  const float* bias_at(int64_t k) const { return k == inner.begin ? bias : nullptr; }
  Write write_at(int64_t k) const { return k == inner.begin ? write : Write::add; }

  void run_in_place() const {
    for (int64_t row = rows.begin; row < rows.end; row += kRowsPerBlock) {
      for (int64_t k = inner.begin; k < inner.end || k == inner.begin; k += kInnerPerPass) {
        multiply_columns(a.from(row, k), b.slice(k, std::min(kInnerPerPass, inner.end - k)), bias_at(k),
                         block_at(row), columns, write_at(k));
      }
    }
  }

  /// A plain left factor is read along its rows, and so needs no packing.
  LeftFactor packed_left(int64_t row, Range pass, float* room) const {
    if (a.inner_step == 1) return a.from(row, pass.begin);
    const int64_t count = block_at(row).rows;
    for (int64_t k = 0; k < pass.size(); ++k) {
      const float* from = a.from(row, pass.begin + k).data;
      for (int64_t c = 0; c < count; c += kLanes) store(room + k * kRowsPerBlock + c, load(from + c));
    }
    return {room, 1, kRowsPerBlock};
  }

  void run_packed(float* room) const {
    constexpr int64_t kTileColumns = kTileVectors * kLanes;
    for (int64_t k = inner.begin; k < inner.end; k += kPackedInnerPerPass) {
      const Range pass{k, std::min(inner.end, k + kPackedInnerPerPass)};
      const Matrix<const float> shape{nullptr, pass.size(), kPanel};
      const auto packed = [&](int64_t column) {
        return room + (column - columns.begin) / kPanel * pass.size() * kPanel + column % kPanel;
      };
      for (int64_t i = 0; i < pass.size(); ++i) {
        for (int64_t c = columns.begin; c < columns.end; c += kLanes)
          store(packed(c) + i * kPanel, load(b.row(k + i) + c));
      }
      for (int64_t row = rows.begin; row < rows.end; row += kRowsPerBlock) {
        const LeftFactor left = packed_left(row, pass, room + kPackedInnerPerPass * kColumnsPerBlock);
        int64_t c = columns.begin;
        for (; c + kTileColumns <= columns.end; c += kTileColumns)
          multiply_panel<kTileVectors>(left, shape, packed(c), c, bias_at(k), block_at(row), write_at(k),
                                       nullptr);
        for (; c < columns.end; c += kLanes)
          multiply_panel<1>(left, shape, packed(c), c, bias_at(k), block_at(row), write_at(k), nullptr);
      }
    }
  }
};

MatMul without_dead_rows(MatMul op) {
  if (op.live_rows == nullptr) return op;
  op.a.rows = *op.live_rows;
  if (op.transposed == Transposed::a) {
    op.b.rows = op.a.rows;
  } else {
    if (op.write == Write::assign) std::fill(op.out.row(op.a.rows), op.out.row(op.out.rows), 0.0F);
    op.out.rows = op.a.rows;
  }
  return op;
}

}  // namespace

void execute(Context& context, const MatMul& whole) {
  const MatMul op = without_dead_rows(whole);
  if (op.out.empty()) return;
  const LeftFactor a =
      op.transposed == Transposed::a ? LeftFactor::transposed(op.a) : LeftFactor::plain(op.a);
  Matrix<const float> b = op.b;
  if (op.transposed == Transposed::b) b = transposed_copy(context, op.b);
  const bool packed = std::min({op.out.stride(), op.out.rows, b.rows}) >= kPackedFrom;
  const Blocks rows(op.out.rows, packed ? kPackedRowsPerJob : kRowsPerBlock);
  const Blocks columns(op.out.stride(), kColumnsPerBlock);
  const int64_t blocks = rows.count() * columns.count();
  const Blocks parts(b.rows, 2 * kInnerPerPass,
                     std::max<int64_t>(1, (packed ? kEnoughJobs / 2 : kEnoughJobs) / blocks));
  const Matrix<float> rooms = context.scratch_rows(packed ? context.threads() : 0, kPackedFloats);
  const bool in_parts = parts.count() > 1;
  const int64_t size = op.out.flat().size;
  float* partials = context.scratch(in_parts ? parts.count() * size : 0);
  context.parallel_for(std::max<int64_t>(parts.count(), 1) * blocks, [&](int64_t index, int worker) {
    const int64_t part = index / blocks;
    const ProductJob job{
        a,
        b,
        rows[index % blocks / columns.count()],
        columns[index % columns.count()],
        parts[part],
        part == 0 && !op.bias.empty() ? op.bias.data : nullptr,
        in_parts ? Matrix<float>{partials + part * size, op.out.rows, op.out.columns} : op.out,
        in_parts ? Write::assign : op.write};
    packed&& job.columns.size() <= kColumnsPerBlock ? job.run_packed(rooms.row(worker)) : job.run_in_place();
  });
  if (!in_parts) return;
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
