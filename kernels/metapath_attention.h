// Attention between metapaths. `views` stacks one block of rows per metapath, each with a row per node.
// Scoring and mixing are apart because a mean over all nodes lies between them, in both directions.
#pragma once

#include "kernels/view.h"

namespace metafuse {

/// scores[g] = the mean over the nodes of ⟨query, tanh(z · weight + bias)⟩, with z a row of view g.
struct ScoreViews {
  Matrix<const float> views, weight, bias, query;
  Matrix<float> hidden;   ///< A row per row of `views`: working space, and what the backward pass reads.
  bool training = false;  ///< Otherwise `hidden` is left unspecified.
  View<float> scores;
};

/// shares = softmax(scores), and out = Σ shares[g] · view g.
struct MixViews {
  Matrix<const float> views;
  View<const float> scores;
  View<float> shares;
  Matrix<float> out;
};

/// d_scores = the softmax's backward pass of d_shares[g] = ⟨d_out, view g⟩.
struct MixViewsBackward {
  Matrix<const float> views;
  View<const float> shares;
  Matrix<const float> d_out;
  View<float> d_scores;
};

/// d_views takes both of its terms here, to be written once: shares[g] · d_out, and that of the scores.
struct ScoreViewsBackward {
  Matrix<const float> views, weight, query;
  Matrix<float> hidden;  ///< As a training ScoreViews left it; unspecified afterwards.
  View<const float> shares, d_scores;
  Matrix<const float> d_out;
  Matrix<float> d_views, d_weight, d_bias, d_query;
};

}  // namespace metafuse
