// The operations of link prediction, one pair at a time.
#pragma once

#include "kernels/draw_negatives.h"
#include "kernels/rank_answers.h"
#include "tests/reference/graphs.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

/// log σ(margin) and its derivative. Each also carries the margin's error, times its own derivative.
struct LogSigmoid {
  Real value, slope;
};
LogSigmoid log_sigmoid(Real margin);

/// log σ(sign · ⟨a's row, b's row⟩), times a weight. Both the pair loss and skip-gram are sums of these.
struct LogisticTerm {
  int64_t a_row = 0, b_row = 0;
  double sign = 1, weight = 1;
};

struct LogisticSum {
  Table value, d_a, d_b;
};
LogisticSum logistic_sum(const std::vector<LogisticTerm>& terms, const Table& a, const Table& b);

LogisticSum pair_loss(const HostCsr& pairs, const Table& left, const Table& right, double sign, double scale);

/// What DrawNegatives draws at `step`, with slots[r] of them for row r.
HostCsr negatives(const HostCsr& known, const std::vector<int32_t>& slots, RandomSource random, int32_t step);

/// Each has the two counts of a Standing for each answer. A count's magnitude is the number of candidates
/// whose scores are too close to the answer's for floats to tell, without being equal to it.
struct Standings {
  Table raw, filtered;
};
/// Query q has row q % scores.rows of the scores, which may be wrong by `roundings`.
Standings standings(const Table& scores, double roundings, const HostCsr& answers, const HostCsr& excluded);

}  // namespace metafuse::reference
