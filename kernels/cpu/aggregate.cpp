#include "kernels/aggregate.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/aggregate.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

void execute(Context& context, const Aggregate& op) {
  sweep_weighted(
      context, op.edges, op.x,
      [&](int64_t edge) {
        const float scale = op.edge_scale.empty() ? 1.0F : op.edge_scale[edge];
        return op.neighbour_scale.empty() ? scale : scale * op.neighbour_scale[op.edges.neighbours[edge]];
      },
      op.out,
      [&](int64_t row, int64_t column, Value sum) {
        if (!op.row_scale.empty()) sum = sum * op.row_scale[row];
        return op.write == Write::add ? sum + load(op.out.row(row) + column) : sum;
      });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
