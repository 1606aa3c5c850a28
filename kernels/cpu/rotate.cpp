#include "kernels/rotate.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rotate.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

/// A vector of a row with each real part and its imaginary part exchanged.
HWY_INLINE Value load_exchanged(const float* row, int64_t column) {
#if HWY_TARGET == HWY_SCALAR
  return load(row + (column ^ 1));
#else
  return hn::Reverse2(FloatTag(), load(row + column).lanes);
#endif
}

/// The factors of a column and of its partner. A direction of -1 turns back.
class Turn {
 public:
  Turn(Context& context, const Rotate& op, float direction)
      : factors_(context.scratch_rows(2, op.x.columns)) {
    std::fill_n(factors_.data, factors_.flat().size, 0.0F);
    for (int32_t c = 0; c < op.x.columns; ++c) {
      const float angle = direction * op.angles.data[c / 2];
      factors_.row(0)[c] = op.scale * std::cos(angle);
      factors_.row(1)[c] = op.scale * std::sin(c % 2 == 0 ? -angle : angle);
    }
  }

  HWY_INLINE Value of(const float* row, int64_t column) const {
    return multiply_add(load(row + column), load(factors_.row(0) + column),
                        load_exchanged(row, column) * load(factors_.row(1) + column));
  }

 private:
  Matrix<float> factors_;
};

}  // namespace

void execute(Context& context, const Rotate& op) {
  const Turn turn(context, op, 1);
  context.for_ranges(op.x.rows, 256, [op, turn](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t c = 0; c < op.x.stride(); c += kLanes)
        store(op.out.row(row) + c, turn.of(op.x.row(row), c));
    }
  });
}

void execute(Context& context, const RotateBackward& op) {
  const Matrix<const float> out = op.forward.out;
  const Turn back(context, op.forward, -1);
  const Blocks blocks(out.rows, 256);
  const Matrix<float> partials = context.scratch_rows(blocks.count(), out.columns);
  context.parallel_for(blocks.count(), [op, out, back, blocks, partials](int64_t block, int /*worker*/) {
    float* crossed = partials.row(block);
    std::fill_n(crossed, out.stride(), 0.0F);
    const Range rows = blocks[block];
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const float* d_out = op.d_out.row(row);
      for (int64_t c = 0; c < out.stride(); c += kLanes) {
        write_to(op.d_x.row(row) + c, back.of(d_out, c), op.write);
        add_to(crossed + c, load(out.row(row) + c) * load_exchanged(d_out, c));
      }
    }
  });
  float* crossed = context.scratch(out.stride());
  sum_partials(partials, 0, out.stride(), crossed);
  for (int64_t k = 0; k < op.d_angles.columns; ++k) op.d_angles.data[k] = crossed[2 * k] - crossed[2 * k + 1];
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
