#include "engine/graph/link_negatives.h"

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "engine/host_random.h"
#include "kernels/draw_negatives.h"

namespace metafuse {
namespace {

/// A uniform choice of `count` numbers below `bound`, or all of them, by Floyd's algorithm.
std::set<int64_t> distinct_below(int64_t bound, int64_t count, HostRandom& random) {
  std::set<int64_t> chosen;
  for (int64_t last = bound - std::min(count, bound); last < bound; ++last) {
    if (!chosen.insert(std::uniform_int_distribution<int64_t>(0, last)(random)).second) chosen.insert(last);
  }
  return chosen;
}

/// The `index`-th column that the ascending list `taken` lacks.
int32_t free_column(const std::vector<int32_t>& taken, int64_t index) {
  const std::array<int64_t, 2> offsets{0, std::ssize(taken)};
  const Csr one_row{.rows = 1, .offsets = offsets.data(), .neighbours = {taken.data(), offsets[1]}};
  return unlisted_column(one_row, 0, static_cast<int32_t>(index));
}

class NegativeDraw {
 public:
  NegativeDraw(const PairSpace& space, const PairSet& taken, RandomSource source)
      : space_(space), taken_(space.rows), random_(source, Purpose::evaluation_negatives) {
    for (const NodePair pair : taken) take(pair);
    for (int32_t row = 0; space.within_type && row < space.rows; ++row) taken_[row].push_back(row);
  }

  DrawnNegatives draw(const PairSet& positives) {
    std::vector<int64_t> wanted(space_.rows);
    for (const auto [from, to] : positives) ++wanted[space_.within_type && random_() % 2 == 1 ? to : from];
    for (int32_t row = 0; row < space_.rows; ++row) {
      if (wanted[row] > 0) draw_in_row(row, wanted[row]);
    }
    if (drawn_.pairs.size() < positives.size())
      draw_anywhere(std::ssize(positives) - std::ssize(drawn_.pairs));
    std::ranges::sort(drawn_.pairs);
    return std::move(drawn_);
  }

 private:
  void take(NodePair pair) {
    taken_[pair.from].push_back(pair.to);
    if (space_.within_type) taken_[pair.to].push_back(pair.from);
  }

  void draw_in_row(int32_t row, int64_t wanted) {
    std::ranges::sort(taken_[row]);
    const int64_t free = space_.columns - std::ssize(taken_[row]);
    if (free < wanted) drawn_.saturated.push_back(row);
    const std::size_t first = drawn_.pairs.size();
    for (const int64_t index : distinct_below(free, wanted, random_))
      drawn_.pairs.push_back(space_.pair(row, free_column(taken_[row], index)));
    for (std::size_t pair = first; pair < drawn_.pairs.size(); ++pair) take(drawn_.pairs[pair]);
  }

  /// Numbers the free pairs row by row, and draws among the numbers.
  void draw_anywhere(int64_t wanted) {
    std::vector<int64_t> ends(space_.rows);
    int64_t total = 0;
    for (int32_t row = 0; row < space_.rows; ++row) {
      std::vector<int32_t>& taken = taken_[row];
      std::ranges::sort(taken);
      // Within a type, a pair counts only in the row of its lower node.
      const int32_t first = space_.within_type ? row : 0;
      ends[row] = total += space_.columns - first - (taken.end() - std::ranges::lower_bound(taken, first));
    }
    for (const int64_t number : distinct_below(total, wanted, random_)) {
      const auto row = static_cast<int32_t>(std::ranges::upper_bound(ends, number) - ends.begin());
      const int64_t free = space_.columns - std::ssize(taken_[row]);
      drawn_.pairs.push_back({row, free_column(taken_[row], free - (ends[row] - number))});
    }
  }

  PairSpace space_;
  std::vector<std::vector<int32_t>> taken_;  ///< For each row, the columns that it cannot draw.
  HostRandom random_;
  DrawnNegatives drawn_;
};

}  // namespace

DrawnNegatives draw_link_negatives(const PairSpace& space, const PairSet& positives, const PairSet& taken,
                                   RandomSource source) {
  return NegativeDraw(space, taken, source).draw(positives);
}

}  // namespace metafuse
