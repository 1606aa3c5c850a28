// A graph's relations as lists of neighbours, in memory that grows with the edges however many relations
// there are.
#pragma once

#include <map>
#include <span>

#include "engine/graph/metapath.h"

namespace metafuse {

/// The distinct pairs that one hop joins.
class HopLists {
 public:
  HopLists(const Graph& graph, Hop hop);

  /// The nodes that have a neighbour, ascending.
  const std::vector<std::int32_t>& starts() const { return starts_; }
  /// Ascending.
  std::span<const std::int32_t> neighbours(std::int32_t node) const;
  std::int64_t pairs() const { return std::ssize(lists_.indices); }

  bool joins_same_pairs(const HopLists& other) const;
  /// Equal for lists that join the same pairs.
  std::uint64_t pairs_fingerprint() const;

 private:
  std::vector<std::int32_t> starts_;
  bool row_per_node_ = true;  ///< Else there is a row for each start, as few nodes are one.
  SparseMatrix lists_;
};

/// Makes each hop's lists when they are first asked for. The graph must outlive it.
class HopIndex {
 public:
  explicit HopIndex(const Graph& graph) : graph_(graph) {}

  const Graph& graph() const { return graph_; }
  const HopLists& operator[](Hop hop) { return lists_.try_emplace(hop, graph_, hop).first->second; }

  /// The hops from a type that join any pair, in the order of their relations' names. Other libraries ask
  /// users to list each relation's reverse, so of hops that join the same pairs only one is given.
  const std::vector<Hop>& distinct_hops(std::int32_t type);

 private:
  const Graph& graph_;
  std::map<Hop, HopLists> lists_;
  std::map<std::int32_t, std::vector<Hop>> distinct_;
};

}  // namespace metafuse
