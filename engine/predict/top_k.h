// Scores of links, and each node's best ones.
#pragma once

#include <functional>

#include "engine/io/matrices.h"
#include "kernels/backend.h"

namespace metafuse {

/// A pair's score is Σ from[c] · relation[c] · to[c], which is the same from either end.
struct LinkScorer {
  const DenseMatrix &from, &to;
  std::span<const float> relation;  ///< Empty for a plain dot product.

  /// Summed in double precision and in one order, so that it depends on nothing but the pair.
  float operator()(int32_t from_node, int32_t to_node) const;
};

struct RankedNode {
  int32_t node = 0;
  float score = 0;
};

struct TopKRequest {
  LinkScorer scorer;
  std::span<const int32_t> askers;    ///< Rows of scorer.from.
  const SparseMatrix& excluded;       ///< For each such row, the candidates to leave out.
  const std::vector<bool>& unranked;  ///< Candidates that are left out for all.
  int32_t k = 0;
  int32_t threads = 0;
};

/// Calls `take` with each asker's best candidates, in falling order of score and then in the nodes' order.
void top_k(Backend& backend, const TopKRequest& request,
           const std::function<void(int32_t asker, std::span<const RankedNode> best)>& take);

}  // namespace metafuse
