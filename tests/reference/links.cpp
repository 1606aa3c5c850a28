#include "tests/reference/links.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

namespace metafuse::reference {
namespace {

std::vector<int32_t> columns_outside(const HostCsr& lists, int32_t row) {
  std::vector<int32_t> outside(lists.columns);
  std::ranges::iota(outside, 0);
  for (const int32_t column : lists.row(row)) outside[column] = -1;
  std::erase(outside, -1);
  return outside;
}

}  // namespace

LogSigmoid log_sigmoid(Real margin) {
  const double value = std::min(margin.value, 0.0) - std::log1p(std::exp(-std::abs(margin.value)));
  const double slope = 1 / (1 + std::exp(margin.value));
  return {{value, -value + slope * margin.magnitude},
          {slope, slope + slope * (1 - slope) * margin.magnitude}};
}

LogisticSum logistic_sum(const std::vector<LogisticTerm>& terms, const Table& a, const Table& b) {
  LogisticSum sum{Table(1, 1), Table(a.rows, a.columns), Table(b.rows, b.columns)};
  for (const auto& [a_row, b_row, sign, weight] : terms) {
    Real margin;
    for (int64_t c = 0; c < a.columns; ++c) margin += sign * a(a_row, c) * b(b_row, c);
    const LogSigmoid term = log_sigmoid(margin);
    sum.value[0] += weight * term.value;
    const Real factor = weight * sign * term.slope;
    for (int64_t c = 0; c < a.columns; ++c) {
      sum.d_a(a_row, c) += factor * b(b_row, c);
      sum.d_b(b_row, c) += factor * a(a_row, c);
    }
  }
  return sum;
}

LogisticSum pair_loss(const HostCsr& pairs, const Table& left, const Table& right, double sign,
                      double scale) {
  std::vector<LogisticTerm> terms;
  for (int32_t row = 0; row < pairs.rows(); ++row) {
    for (const int32_t column : pairs.row(row)) terms.push_back({row, column, sign, -scale});
  }
  return logistic_sum(terms, left, right);
}

HostCsr negatives(const HostCsr& known, const std::vector<int32_t>& slots, RandomSource random,
                  int32_t step) {
  const uint32_t key = random.draw(Purpose::training_negatives, step).v[0];
  HostCsr drawn{.columns = known.columns};
  for (int32_t row = 0; row < known.rows(); ++row) {
    const std::span<const int32_t> listed = known.row(row);
    std::vector<int32_t> list(slots[row]);
    for (int32_t slot = 0; slot < slots[row]; ++slot) {
      list[slot] = static_cast<int32_t>(
          word_below(hash_word(hash_word(key, row), slot), known.columns - listed.size()));
      // Each listed column on the way moves the draw on by one.
      for (auto next = listed.begin(); next != listed.end() && *next <= list[slot]; ++next) ++list[slot];
    }
    drawn.add_row_as_it_is(list);
  }
  return drawn;
}

Standings standings(const Table& scores, double roundings, const HostCsr& answers, const HostCsr& excluded) {
  Standings found{Table(1, 2 * answers.edge_count()), Table(1, 2 * answers.edge_count())};
  const auto count = [&](const Real* of_query, int32_t answer, const auto& rivals, Real* standing) {
    int32_t above = 0;
    int32_t tied = 0;
    int32_t close = 0;
    const Real own = of_query[answer];
    for (const int32_t rival : rivals) {
      const double lead = of_query[rival].value - own.value;
      const double doubt = roundings * FLT_EPSILON * (of_query[rival].magnitude + own.magnitude);
      above += lead > 0 ? 1 : 0;
      tied += lead == 0 && rival != answer ? 1 : 0;
      close += lead != 0 && std::abs(lead) <= doubt ? 1 : 0;
    }
    standing[0] = Real(above, close);
    standing[1] = Real(tied, close);
  };
  std::vector<int32_t> everyone(scores.columns);
  std::ranges::iota(everyone, 0);
  for (int32_t query = 0; query < answers.rows(); ++query) {
    const std::vector<int32_t> allowed = columns_outside(excluded, query);
    for (int64_t edge = answers.offsets[query]; edge < answers.offsets[query + 1]; ++edge) {
      const Real* of_query = &scores.cells[query % scores.rows * scores.columns];
      count(of_query, answers.neighbours[edge], everyone, &found.raw[2 * edge]);
      count(of_query, answers.neighbours[edge], allowed, &found.filtered[2 * edge]);
    }
  }
  return found;
}

}  // namespace metafuse::reference
