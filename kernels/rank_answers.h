#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// An answer's place among some candidates. `tied` leaves out the answer itself.
struct Standing {
  int32_t above = 0, tied = 0;
};

/// Candidate c scores ⟨queries[q], candidates[c]⟩ for query q. Scores are counted a tile at a time as they
/// are made, and never stored. All are summed in one order, the answer's too, so that equal rows tie exactly.
/// The scores are finite.
struct RankAnswers {
  Matrix<const float> queries, candidates;
  Csr answers, excluded;  ///< A row for each query. `excluded` holds no repeats, and may hold answers.
  /// One for each edge of `answers`: among all candidates, and among the answer and those not excluded.
  View<Standing> raw, filtered;
};

}  // namespace metafuse
