#pragma once

#include "kernels/edges.h"
#include "kernels/math/random.h"

namespace metafuse {

/// The column that comes `index`-th, from zero, among those that a row does not list. Drawing the index
/// and not the column needs no second tries, however full the row is.
MF_HOST_DEVICE inline int32_t unlisted_column(const Csr& lists, int32_t row, int32_t index) {
  const int32_t* listed = lists.neighbours.data + lists.offsets[row];
  int64_t before = 0;  // How many listed columns lie below the answer.
  for (int64_t most = lists.degree(row); before < most;) {
    const int64_t middle = before + (most - before) / 2;
    if (listed[middle] - middle <= index) {
      before = middle + 1;
    } else {
      most = middle;
    }
  }
  return static_cast<int32_t>(index + before);
}

/// Fills each row's slots with independent uniform columns that the same row of `known` does not list.
/// A row that lists every column has no slots.
struct DrawNegatives {
  Csr known;
  const int64_t* offsets = nullptr;  ///< known.rows + 1 of them, into `drawn`, all of which they cover.
  View<int32_t> drawn;
  RandomSource random;
  const int32_t* step = nullptr;  ///< On the device, so that a replayed epoch draws anew.

  MF_HOST_DEVICE Csr slots() const { return {known.rows, known.columns, offsets, drawn}; }
  MF_HOST_DEVICE uint32_t key() const { return random.draw(Purpose::training_negatives, *step).v[0]; }

  MF_HOST_DEVICE int32_t draw(uint32_t step_key, int32_t row, int64_t slot) const {
    const uint32_t word = hash_word(hash_word(step_key, row), static_cast<uint32_t>(slot - offsets[row]));
    const auto choices = static_cast<uint32_t>(known.columns - known.degree(row));
    return unlisted_column(known, row, static_cast<int32_t>(word_below(word, choices)));
  }
};

}  // namespace metafuse
