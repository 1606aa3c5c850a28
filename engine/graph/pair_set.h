// Sets of node pairs, held as sorted lists.
#pragma once

#include <compare>

#include "engine/graph/link_split.h"

namespace metafuse {

struct NodePair {
  std::int32_t from = 0, to = 0;

  auto operator<=>(const NodePair&) const = default;
};

/// Ascending, with no repeats.
using PairSet = std::vector<NodePair>;

/// The pairs that a relation could hold.
struct PairSpace {
  std::int32_t rows = 0, columns = 0;
  bool within_type = false;

  /// The one spelling of a pair: within a type, the lower node comes first.
  NodePair pair(std::int32_t from, std::int32_t to) const {
    return within_type && to < from ? NodePair{to, from} : NodePair{from, to};
  }
  bool is_loop(NodePair pair) const { return within_type && pair.from == pair.to; }

  /// Each edge's pair, in their order and with their repeats, but without self-loops.
  std::vector<NodePair> pairs(const std::vector<std::int32_t>& from,
                              const std::vector<std::int32_t>& to) const;

  /// A row per first node; within a type, each pair stands in both rows.
  SparseMatrix lists(const PairSet& pairs) const;
};

PairSet set_of(std::vector<NodePair> pairs);
PairSet united(const PairSet& a, const PairSet& b);
bool holds(const PairSet& set, NodePair pair);
/// Those of `pairs` that `set` holds.
std::vector<NodePair> shared_pairs(const std::vector<NodePair>& pairs, const PairSet& set);
Pairs as_columns(const std::vector<NodePair>& pairs);

}  // namespace metafuse
