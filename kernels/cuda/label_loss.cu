#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/operations.h"
#include "kernels/label_loss.h"

namespace metafuse::gpu {
namespace {

/// Classes are few, so a thread takes whole rows.
struct LossTerms {
  using Total = float;

  LabelLoss op;

  __device__ float term(int64_t row, int32_t /*column*/) const { return op.run_row(row); }
  __device__ void finish(int32_t /*column*/, float total) const { *op.loss = total; }
};

}  // namespace

void run(Device& device, const LabelLoss& op) {
  run_column_sums<LossTerms>(device,
                             {{.terms = {op}, .rows = op.logits.rows, .columns = 1, .rows_per_thread = 1}});
}

}  // namespace metafuse::gpu
