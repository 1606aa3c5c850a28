// Attention over the neighbours in a subgraph. docs/kernels.md derives the backward pass.
#pragma once

#include <span>

#include "kernels/edges.h"
#include "kernels/math/dropout_mask.h"

namespace metafuse {

/// Heads are interleaved: column c belongs to head c % heads. For each head, with x = Dropout(features):
///
///   s_j = ⟨a_source, x_j⟩      t_i = ⟨a_target, x_(first_target + i)⟩, or 0 with no a_target
///   p_ij = softmax of LeakyReLU(s_j + t_i) over the sources j of target i
///   out_i = ELU(Σ_j p_ij m_ij x_j), with m the scaled edge-dropout mask; zero if i has no source.
///
/// LeakyReLU's slope at zero is kLeakySlope.
struct AttentionSubgraph {
  EdgePlan edges;                ///< `by_source` is not read where there are `source_tiles`.
  Matrix<const float> features;  ///< One row per source.
  Matrix<const float> a_source;  ///< One row.
  Matrix<const float> a_target;  ///< One row where targets and sources are the same nodes; else empty.
  DropoutSource dropout;         ///< Draws both masks.
  Matrix<float> out;             ///< One row per target.

  /// What the backward pass needs, per node and never per edge, in the back end's own layout. It holds
  /// Backend::attention_state_size floats. Every forward pass overwrites it.
  View<float> state;

  // Only the backward pass touches these.
  Matrix<const float> d_out;
  Matrix<float> d_features;  ///< Subgraphs may share one; their writes then apply in order.
  Write d_features_write = Write::assign;
  Matrix<float> d_a_source, d_a_target;
};

/// The subgraphs share a width, which `heads` divides. They come together so that one launch runs them all.
struct Attention {
  std::span<const AttentionSubgraph> subgraphs;
  int32_t heads = 1;
  bool training = false;  ///< Otherwise there is no dropout, and no backward pass follows.
};

/// Follows a training Attention on the same subgraphs, at the same step, with `out` unchanged.
struct AttentionBackward {
  std::span<const AttentionSubgraph> subgraphs;
  int32_t heads = 1;
};

}  // namespace metafuse
