// Ranks the two ends of held-out triples among all entities of their type, by DistMult's score.
#pragma once

#include <optional>
#include <span>

#include "engine/eval/scores.h"
#include "engine/graph/device_csr.h"
#include "kernels/sample_triples.h"

namespace metafuse {

/// From 1, with ties at their mean rank. Entry 2k is triple k's tail, and 2k + 1 its head.
struct TripleRanks {
  std::vector<double> raw, filtered;
};

class TripleRanking {
 public:
  /// Entities are rows of one matrix, in which type t starts at type_rows[t]. An asked triple whose entity or
  /// relation is kNoRow ties with all the candidates. Filtered ranks leave out the other `known` answers.
  TripleRanking(Backend& backend, const std::vector<int32_t>& type_rows,
                std::span<const RelationEnds> relations, std::span<const Triple> asked,
                std::span<const Triple> known);

  /// Nothing if the vectors are too large, or not numbers.
  std::optional<TripleRanks> rank(Matrix<const float> entities, Matrix<const float> relations) const;

 private:
  /// Questions with candidates of one type, few enough that their vectors take little memory.
  struct Chunk {
    int32_t first_candidate = 0;
    DeviceCsr askers, answers, excluded;
    std::vector<std::pair<int64_t, int64_t>> places;  ///< An entry of the ranks, and its edge of `answers`.
  };

  Backend& backend_;
  std::vector<double> chance_;
  std::vector<Chunk> chunks_;
};

double mean_reciprocal(std::span<const double> ranks);

/// mrr, hits_1, hits_3, hits_10 and mean_rank, filtered, and then the first four again with raw_ before them.
Scores ranking_scores(const TripleRanks& ranks);

}  // namespace metafuse
