// Binds the operations to their schedules, once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/backend.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <stdexcept>

#include "kernels/cpu/scalar_operations.h"
#include "kernels/devices.h"

namespace metafuse::cpu::HWY_NAMESPACE {

#define MF_DECLARE(Operation) void execute(Context& context, const Operation& op);
MF_DECLARE(Adam)
MF_DECLARE(Aggregate)
MF_DECLARE(Attention)
MF_DECLARE(AttentionBackward)
MF_DECLARE(Dropout)
MF_DECLARE(GatherRows)
MF_DECLARE(InstanceAttention)
MF_DECLARE(InstanceAttentionBackward)
MF_DECLARE(MatMul)
MF_DECLARE(MaxPool)
MF_DECLARE(MaxPoolBackward)
MF_DECLARE(MixViews)
MF_DECLARE(MixViewsBackward)
MF_DECLARE(PairLoss)
MF_DECLARE(RankAnswers)
MF_DECLARE(Rotate)
MF_DECLARE(RotateBackward)
MF_DECLARE(ScoreViews)
MF_DECLARE(ScoreViewsBackward)
MF_DECLARE(SkipGram)
MF_DECLARE(SparseMatMul)
MF_DECLARE(SumRows)
MF_DECLARE(SumSquares)
MF_DECLARE(TripleLoss)
MF_DECLARE(TypedMatMul)
MF_DECLARE(TypedMatMulBackward)
#undef MF_DECLARE

int64_t state_size(const AttentionSubgraph& subgraph, int32_t heads);

class VectorBackend final : public Context {
 public:
  using Context::Context;

  int64_t attention_state_size(const AttentionSubgraph& subgraph, int32_t heads) const override {
    return state_size(subgraph, heads);
  }

#define MF_DEFINE(Operation)               \
  void run(const Operation& op) override { \
    reuse_scratch();                       \
    execute(*this, op);                    \
  }
  MF_OPERATIONS(MF_DEFINE)
#undef MF_DEFINE
};

std::unique_ptr<Backend> open_backend(int threads) {
  return std::make_unique<VectorBackend>(threads, hwy::TargetName(HWY_TARGET));
}

}  // namespace metafuse::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace metafuse {
namespace cpu {
HWY_EXPORT(open_backend);
}

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

std::unique_ptr<Backend> open_cpu(int threads, const std::string& instruction_set) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (!instruction_set.empty() && instruction_set != hwy::TargetName(target)) continue;
    // A choice of its own, not Highway's global one, so that back ends on several targets can coexist.
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    return cpu::HWY_DISPATCH_TABLE(open_backend)[chosen.GetIndex()](threads);
  }
  throw std::invalid_argument("this processor or build lacks the instruction set " + instruction_set);
}

}  // namespace metafuse
#endif
