#include "kernels/draw_negatives.h"

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const DrawNegatives& op) {
  const uint32_t key = op.key();
  context.for_ranges(op.drawn.size, 4096, [&](Range slots) {
    int32_t row = op.slots().row_of(slots.begin);
    for (int64_t slot = slots.begin; slot < slots.end; ++slot) {
      while (slot >= op.offsets[row + 1]) ++row;
      op.drawn[slot] = op.draw(key, row, slot);
    }
  });
}

}  // namespace metafuse::cpu
