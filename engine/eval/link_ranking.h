// Ranks each node's test links among all the nodes that it could be linked to.
#pragma once

#include "engine/eval/link_scores.h"
#include "kernels/rank_answers.h"

namespace metafuse {

/// Both lists have a row for each asking node, and a column for each node that training saw.
struct RankingQuestions {
  std::vector<int32_t> askers;       ///< The nodes with a test link, ascending; some may be unseen.
  std::vector<int64_t> link_counts;  ///< Each one's test links, those to unseen nodes included.
  SparseMatrix answers, excluded;
};

RankingQuestions ranking_questions(const LinkSplit& split, bool within_type);

/// One standing for each answer, by dot products.
std::vector<Standing> rank_by_embeddings(Backend& backend, const RankingQuestions& questions,
                                         const PairScorer& scorer);

/// Scores a pair by the product of a weight for each end, none negative. A first node past the end of its
/// list weighs `other_from`, and a second one nothing.
struct PairWeights {
  std::vector<float> from, to;
  float other_from = 0;

  float of_from(int32_t node) const { return node < std::ssize(from) ? from[node] : other_from; }
  std::vector<float> operator()(const Pairs& pairs) const;
};

/// Every asker sees the candidates in one order, or all tied, so they are sorted only once.
std::vector<Standing> rank_by_weights(const RankingQuestions& questions, const PairWeights& weights);

/// recall_K and ndcg_K, as expected when ties are broken at random.
Scores top_k_scores(const RankingQuestions& questions, std::span<const Standing> standings, int32_t k);

}  // namespace metafuse
