#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// An answer's place among the candidates of its row. `tied` leaves out the answer itself.
struct Standing {
  int32_t above = 0, tied = 0;
};

/// Ranks the answers of the rows first_row up to first_row + scores.rows, and leaves the other standings
/// alone. A row's candidates are all columns but its excluded ones, among which no answer is.
/// The scores are finite.
struct RankAnswers {
  Matrix<const float> scores;  ///< Its row 0 is row `first_row` of the two lists.
  int32_t first_row = 0;
  Csr answers, excluded;
  View<Standing> standings;  ///< One for each edge of `answers`.
};

}  // namespace metafuse
