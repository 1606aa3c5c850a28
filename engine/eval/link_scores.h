// Scores of link prediction.
#pragma once

#include <span>

#include "engine/eval/scores.h"
#include "engine/graph/link_split.h"
#include "kernels/backend.h"

namespace metafuse {

/// Both equal scikit-learn's, ties included. Neither list is empty. They throw on a score that is not finite.
double area_under_roc(std::span<const float> positives, std::span<const float> negatives);
double average_precision(std::span<const float> positives, std::span<const float> negatives);

/// HGB's MRR: the mean, over the first nodes of the positives, of one over the place of that node's best
/// positive among its own pairs. Tied with negatives, it takes the place that it would have on average.
double best_positive_mrr(const LabelledPairs& pairs, std::span<const float> positives,
                         std::span<const float> negatives);

/// The curve's corners from (0, 0) to (1, 1), as the shares of negatives and of positives that pass a score.
std::vector<std::pair<double, double>> roc_curve(std::span<const float> positives,
                                                 std::span<const float> negatives);

/// A pair's score is the dot product of its two rows. A node past the last row is unseen, and counts as
/// zeros.
struct PairScorer {
  const DenseMatrix& from;
  const DenseMatrix& to;

  std::vector<float> operator()(const Pairs& pairs) const;
};

/// auc and ap on the test pairs, and hgb_mrr under HGB's protocol; and, unless `k` is zero, recall_K and
/// ndcg_K. Those rank, for each node with a test link, every node of the other end but its training and
/// validation links (and itself), and take the mean over such nodes. Tied candidates share their places
/// evenly. Within one type a test link counts for both of its ends.
Scores link_scores(Backend& backend, const LinkSplit& split, bool within_type, const PairScorer& scorer,
                   int32_t k);

/// The same scores, with their names prefixed by popularity_, for a baseline that scores a pair by the
/// training degree of its second node; within one type, by the product of both degrees.
Scores popularity_scores(const LinkSplit& split, bool within_type, int32_t k);

}  // namespace metafuse
