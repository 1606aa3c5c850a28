#include "kernels/end_epoch.h"

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const EndEpoch& op) {
  op.advance();
  if (!op.state->improved) return;
  context.for_ranges(op.parameters.size, 1 << 15, [&](Range range) {
    std::copy_n(&op.parameters[range.begin], range.size(), &op.best[range.begin]);
  });
}

}  // namespace metafuse::cpu
