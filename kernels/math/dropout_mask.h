// Dropout masks that cost one integer product per element and are never stored.
#pragma once

#include "kernels/math/random.h"

namespace metafuse {

/// Each row, column and head has a random odd word. An element is kept when the product of its words,
/// modulo 2^32 and read as signed, is above a threshold. Odd words form a group, so the product is
/// uniform; and it commutes, so a sweep from either end of an edge folds two of the words in advance.
/// On edges the row is the target's global id and the column is the source's.
struct DropoutMask {
  RandomWords keys{};
  int32_t threshold = INT32_MIN;  ///< Even, so this default keeps every odd product.
  float scale = 1;                ///< What a kept element is multiplied by.

  MF_HOST_DEVICE uint32_t row_word(int64_t row) const { return word(0, row); }
  MF_HOST_DEVICE uint32_t column_word(int64_t column) const { return word(1, column); }
  MF_HOST_DEVICE uint32_t head_word(int64_t head) const { return word(2, head); }
  MF_HOST_DEVICE bool keeps(uint32_t product) const { return static_cast<int32_t>(product) > threshold; }

  MF_HOST_DEVICE uint32_t word(int axis, int64_t index) const {
    return hash_word(keys.v[axis], static_cast<uint32_t>(index)) | 1U;
  }
};

struct DropoutSource {
  float rate = 0;  ///< In [0, 1).
  RandomSource random;
  const int32_t* step = nullptr;  ///< On the device, so a replayed epoch draws anew. Unread at rate 0.

  MF_HOST_DEVICE DropoutMask mask(Purpose purpose) const {
    if (rate == 0) return {};
    const auto dropped_pairs = static_cast<int64_t>(rate * 0x1p31F);
    return {random.draw(purpose, *step), static_cast<int32_t>(INT32_MIN + 2 * dropped_pairs), 1 / (1 - rate)};
  }
};

}  // namespace metafuse
