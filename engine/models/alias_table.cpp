#include "engine/models/alias_table.h"

#include <numeric>

namespace metafuse {

std::vector<AliasSlot> alias_table(std::span<const double> weights) {
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  std::vector<AliasSlot> slots(weights.size());
  std::vector<double> fill(weights.size());
  std::vector<int32_t> short_slots;
  std::vector<int32_t> full_slots;
  for (int32_t index = 0; index < std::ssize(weights); ++index) {
    slots[index].alias = index;
    fill[index] = weights[index] / mean;
    (fill[index] < 1 ? short_slots : full_slots).push_back(index);
  }
  // Slots that rounding leaves over keep themselves as their alias.
  while (!short_slots.empty() && !full_slots.empty()) {
    const int32_t taker = short_slots.back();
    const int32_t giver = full_slots.back();
    short_slots.pop_back();
    slots[taker] = {static_cast<uint32_t>(fill[taker] * 0x1p32), giver};
    fill[giver] -= 1 - fill[taker];
    if (fill[giver] < 1) {
      full_slots.pop_back();
      short_slots.push_back(giver);
    }
  }
  return slots;
}

}  // namespace metafuse
