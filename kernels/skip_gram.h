// Skip-gram with negative sampling, in batches that repeat exactly.
#pragma once

#include "kernels/draw_walks.h"

namespace metafuse {

/// One slot of Walker's alias table: it gives its own index below the threshold, else its alias.
struct AliasSlot {
  uint32_t threshold = 0;
  int32_t alias = 0;
};

/// One step of gradient ascent on a batch of walks. The whole batch reads the vectors as they were before it.
///
/// Let x be the input vector of the token at some position, and its contexts the n other tokens of the walk
/// within `reach` of it. Its term of the objective is
///
///   Σ over contexts c of log σ(⟨x, outputs[c]⟩)  +  n · Σ over its kNegatives draws m of log σ(−⟨x,
///   outputs[m]⟩).
///
/// So a window shares its negatives, and costs n + 5 dot products and not 6 n.
///
/// Each row of each table then moves by rate · damping(uses) · its gradient. A row of `inputs` is used once
/// for each token that names it, and a row of `outputs` also once for each draw that does. Tokens with no
/// context count too.
struct SkipGram {
  static constexpr int32_t kWindow = 5, kNegatives = 5;

  Matrix<const int32_t> tokens;  ///< As DrawWalks leaves them.
  int64_t first_walk = 0;
  View<const AliasSlot> noise;  ///< One slot per row of the tables.
  RandomSource random;
  float rate = 0;
  Matrix<float> inputs, outputs;

  MF_HOST_DEVICE uint32_t walk_key(int64_t row) const {
    return random.draw(Purpose::skip_gram, first_walk + row).v[0];
  }

  /// Uniform from 1 to kWindow.
  MF_HOST_DEVICE static int32_t reach(uint32_t key, int32_t position) {
    return 1 + static_cast<int32_t>(word_below(hash_word(key, position * 16), kWindow));
  }

  MF_HOST_DEVICE int32_t negative(uint32_t key, int32_t position, int32_t draw) const {
    const uint32_t slot =
        word_below(hash_word(key, position * 16 + 1 + draw), static_cast<uint32_t>(noise.size));
    const AliasSlot choice = noise[slot];
    // Arithmetic, because a branch here is a coin toss.
    const int32_t own = -static_cast<int32_t>(hash_word(key, position * 16 + 8 + draw) < choice.threshold);
    return (static_cast<int32_t>(slot) & own) | (choice.alias & ~own);
  }

  /// Gradients that were all taken at one point overshoot when many are added, as they are for a hub or in
  /// a tiny component. Past a few uses, a row moves by their mean and not by their sum.
  MF_HOST_DEVICE static float damping(int32_t uses) {
    constexpr int32_t kFullUses = 8;
    return uses <= kFullUses ? 1 : kFullUses / static_cast<float>(uses);
  }
};

}  // namespace metafuse
