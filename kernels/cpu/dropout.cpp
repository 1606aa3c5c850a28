#include "kernels/dropout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dropout.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

void execute(Context& context, const Dropout& op) {
  const int64_t stride = op.x.stride();
  const RowDropout dropout(context, op.dropout, stride);
  context.for_ranges(op.x.rows, 256, [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const auto drop = dropout.on_row(row);
      const float* x = op.x.row(row);
      float* out = op.out.row(row);
      const float* gate = op.gate.empty() ? nullptr : op.gate.row(row);
      for (int64_t c = 0; c < stride; c += kLanes) {
        Value kept = drop(c, load(x + c));
        if (gate != nullptr) kept = select(hn::Le(load(gate + c).lanes, Value().lanes), 0.0F, kept);
        write_to(out + c, kept, op.write);
      }
    }
  });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
