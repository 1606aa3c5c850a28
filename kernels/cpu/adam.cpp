#include "kernels/adam.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/adam.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

void execute(Context& context, const Adam& op) {
  const AdamRates rates = op.rates();
  context.for_ranges(op.parameters.size, 1 << 13, [op, rates](Range range) {
    for (int64_t i = range.begin; i < range.end; i += kLanes) {
      Value parameter = load(&op.parameters[i]);
      Value mean = load(&op.means[i]);
      Value square = load(&op.squares[i]);
      adam_update(rates, load(&op.gradients[i]), parameter, mean, square);
      store(&op.parameters[i], parameter);
      store(&op.means[i], mean);
      store(&op.squares[i], square);
    }
  });
}

void execute(Context& context, const SumSquares& op) {
  const Blocks blocks(op.x.size, 1 << 14);
  auto* sums = context.scratch<double>(blocks.count());
  context.parallel_for(blocks.count(), [&](int64_t block, int /*worker*/) {
    const float* x = &op.x[blocks[block].begin];
    sums[block] = dot(x, x, blocks[block].size());
  });
  *op.sum = static_cast<float>(std::accumulate(sums, sums + blocks.count(), 0.0));
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
