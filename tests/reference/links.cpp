#include "tests/reference/links.h"

#include <algorithm>
#include <numeric>

namespace metafuse::reference {
namespace {

std::vector<int32_t> columns_outside(const HostCsr& lists, int32_t row) {
  std::vector<int32_t> outside(lists.columns);
  std::iota(outside.begin(), outside.end(), 0);
  for (const int32_t column : lists.row(row)) outside[column] = -1;
  std::erase(outside, -1);
  return outside;
}

}  // namespace

LogisticSum logistic_sum(const std::vector<LogisticTerm>& terms, const Table& a, const Table& b) {
  LogisticSum sum{Table(1, 1), Table(a.rows, a.columns), Table(b.rows, b.columns)};
  for (const auto& [a_row, b_row, sign, weight] : terms) {
    Real margin;
    for (int64_t c = 0; c < a.columns; ++c) margin += sign * a(a_row, c) * b(b_row, c);
    const double value = std::min(margin.value, 0.0) - std::log1p(std::exp(-std::abs(margin.value)));
    const double slope = 1 / (1 + std::exp(margin.value));
    // Each result also carries the margin's error, times its derivative by the margin.
    sum.value[0] += weight * Real(value, -value + slope * margin.magnitude);
    const Real factor = weight * sign * Real(slope, slope + slope * (1 - slope) * margin.magnitude);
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

std::vector<Standing> standings(const Table& scores, int32_t first_row, const HostCsr& answers,
                                const HostCsr& excluded) {
  std::vector<Standing> found;
  for (int32_t row = 0; row < scores.rows; ++row) {
    const std::vector<int32_t> candidates = columns_outside(excluded, first_row + row);
    for (const int32_t answer : answers.row(first_row + row)) {
      Standing& standing = found.emplace_back();
      for (const int32_t rival : candidates) {
        if (scores(row, rival).value > scores(row, answer).value) ++standing.above;
        if (scores(row, rival).value == scores(row, answer).value && rival != answer) ++standing.tied;
      }
    }
  }
  return found;
}

}  // namespace metafuse::reference
