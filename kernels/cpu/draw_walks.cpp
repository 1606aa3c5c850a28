// Each step of a walk waits for two loads, so a thread takes several walks forward together.
#include "kernels/draw_walks.h"

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const DrawWalks& op) {
  constexpr int64_t kTogether = 16;
  context.parallel_for(ceil_div(op.tokens.rows, kTogether), [&](int64_t group, int /*worker*/) {
    const int64_t count = std::min(kTogether, op.tokens.rows - group * kTogether);
    RandomWalk walks[kTogether];
    for (int64_t i = 0; i < count; ++i) walks[i] = RandomWalk(op, group * kTogether + i);
    for (int32_t position = 0; position < op.tokens.columns; ++position) {
      for (int64_t i = 0; i < count; ++i) walks[i].advance(op, position);
    }
  });
  if (op.visits.empty()) return;
  for (int64_t row = 0; row < op.tokens.rows; ++row) {
    const int32_t* tokens = op.tokens.row(row);
    for (int32_t i = 0; i < op.tokens.columns && tokens[i] != kEndOfWalk; ++i) ++op.visits[tokens[i]];
  }
}

}  // namespace metafuse::cpu
