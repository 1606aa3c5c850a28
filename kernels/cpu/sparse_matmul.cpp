#include "kernels/sparse_matmul.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sparse_matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

void execute(Context& context, const SparseMatMul& op) {
  sweep_weighted(
      context, op.a, op.b, [values = op.a_values](int64_t entry) { return values[entry]; }, op.out,
      [&](int64_t /*row*/, int64_t column, Value sum) {
        return op.bias.empty() ? sum : sum + load(op.bias.data + column);
      });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
