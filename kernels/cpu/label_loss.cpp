#include "kernels/label_loss.h"

#include <numeric>

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const LabelLoss& op) {
  const Blocks blocks(op.logits.rows, 512);
  auto* losses = context.scratch<double>(blocks.count());
  context.parallel_for(blocks.count(), [&](int64_t block, int /*worker*/) {
    const Range rows = blocks[block];
    double loss = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) loss += op.run_row(row);
    losses[block] = loss;
  });
  *op.loss = static_cast<float>(std::accumulate(losses, losses + blocks.count(), 0.0));
}

}  // namespace metafuse::cpu
