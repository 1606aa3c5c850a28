#include "engine/graph/pair_set.h"

#include <algorithm>
#include <iterator>

namespace metafuse {

std::vector<NodePair> PairSpace::pairs(const std::vector<std::int32_t>& from,
                                       const std::vector<std::int32_t>& to) const {
  std::vector<NodePair> listed;
  listed.reserve(from.size());
  for (std::size_t edge = 0; edge < from.size(); ++edge) {
    if (const NodePair ends = pair(from[edge], to[edge]); !is_loop(ends)) listed.push_back(ends);
  }
  return listed;
}

SparseMatrix PairSpace::lists(const PairSet& pairs) const {
  Pairs edges = as_columns(pairs);
  if (within_type) {
    for (const auto [from, to] : pairs) {
      edges.from.push_back(to);
      edges.to.push_back(from);
    }
  }
  return pattern_of(rows, columns, edges.from, edges.to);
}

PairSet set_of(std::vector<NodePair> pairs) {
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

PairSet united(const PairSet& a, const PairSet& b) {
  PairSet both;
  both.reserve(a.size() + b.size());
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

bool holds(const PairSet& set, NodePair pair) { return std::ranges::binary_search(set, pair); }

std::vector<NodePair> shared_pairs(const std::vector<NodePair>& pairs, const PairSet& set) {
  std::vector<NodePair> shared;
  std::ranges::copy_if(pairs, std::back_inserter(shared), [&](NodePair pair) { return holds(set, pair); });
  return shared;
}

Pairs as_columns(const std::vector<NodePair>& pairs) {
  Pairs columns{std::vector<std::int32_t>(pairs.size()), std::vector<std::int32_t>(pairs.size())};
  std::ranges::transform(pairs, columns.from.begin(), &NodePair::from);
  std::ranges::transform(pairs, columns.to.begin(), &NodePair::to);
  return columns;
}

}  // namespace metafuse
