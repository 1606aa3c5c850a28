#include "kernels/gather_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gather_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

void execute(Context& context, const GatherRows& op) {
  const int64_t stride = op.out.stride();
  context.for_ranges(op.out.rows, ceil_div(1 << 14, std::max<int64_t>(stride, 1)), [op, stride](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int32_t from = op.rows[row];
      float* out = op.out.row(row);
      for (int64_t c = 0; c < stride; c += kLanes)
        store(out + c, from == kNoRow ? Value() : load(op.x.row(from) + c));
    }
  });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
