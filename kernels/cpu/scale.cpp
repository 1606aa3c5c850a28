#include "kernels/scale.h"

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const Scale& op) {
  context.for_ranges(op.values.size, 1 << 15, [op](Range range) {
    for (int64_t i = range.begin; i < range.end; ++i) op.values[i] *= op.factor;
  });
}

}  // namespace metafuse::cpu
