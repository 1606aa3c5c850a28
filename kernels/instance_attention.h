// Attention over the instances of a metapath, each of which is a sum of rows. docs/kernels.md derives it.
#pragma once

#include "kernels/edges.h"
#include "kernels/math/dropout_mask.h"

namespace metafuse {

inline constexpr float kInstanceSlope = 0.01F;  ///< LeakyReLU's, at zero and below.

/// Each target's instances. They share most of their rows, so a row's weights are added up first, for the
/// **pair** of the target and that row, and the row is then read once.
struct InstancePlan {
  EdgePlan pairs;  ///< A pair's number is its place in `by_target`, and a source is a row of x.
  View<const int32_t> source_pairs;  ///< The pair at each place in `by_source`.
  const int64_t* offsets = nullptr;  ///< Target i has the instances from offsets[i] up to offsets[i + 1].
  int32_t length = 1;                ///< The rows in an instance.
  /// For each instance, `length` pairs, counted from its target's first. Every pair is among them.
  View<const int32_t> members;
  int64_t most_instances = 0;  ///< No target has more.
};

/// For each head h, which is a column of `scores`, and each instance e of target i:
///
///   p_e = softmax over i's instances of LeakyReLU(Σ scores[j][h] over e's rows j)
///   out[i · heads + h] = ELU(Σ_e p_e m_e Σ_j x[j]); zero if i has no instance.
///
/// m is the scaled edge-dropout mask, whose column is the instance's place among its target's.
struct InstanceAttention {
  InstancePlan instances;
  Matrix<const float> x, scores;
  DropoutSource dropout;
  Matrix<float> out;
};

/// Follows `forward` at the same step, with its `out` unchanged. Nothing else is kept between the two.
struct InstanceAttentionBackward {
  InstanceAttention forward;
  Matrix<const float> d_out;  ///< Its padding may hold any finite numbers.
  Matrix<float> d_x, d_scores;
};

}  // namespace metafuse
