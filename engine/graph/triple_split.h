// Divides a graph's triples for knowledge-graph completion.
#pragma once

#include "engine/graph/link_split.h"

namespace metafuse {

struct TripleSplit {
  Graph messages;  ///< All that a model may see.
  /// They may name nodes and relations past the graph's, which only they mention.
  std::vector<Fact> validation, test;
  std::vector<std::vector<std::string>> unseen_ids;  ///< For each node type.
  std::vector<std::string> unseen_relations;
  /// Whether held-out triples within one type are links with no direction, between different nodes.
  bool undirected = false;
  std::string description;

  /// The user's names of a held-out triple's head, relation and tail.
  std::array<std::string, 3> names_of(const Fact& fact) const;
};

inline bool has_own_triples(const Graph& graph) {
  return graph.held_out && !(graph.held_out->validation.empty() && graph.held_out->test.empty());
}

/// Holds out triples of the relation or family that `link` names, or of all if it is empty. They are the
/// graph's own held-out ones if it has any. Otherwise pairs of nodes are drawn in the given shares, and all
/// the edges between two nodes go together, so that no copy or inverse of a held-out triple is trained on.
TripleSplit split_triples(const Graph& graph, const std::string& link, const std::array<double, 3>& shares,
                          std::uint64_t seed);

/// The positives of link prediction's splits.
TripleSplit triples_of(const std::vector<LinkSplit>& splits);

}  // namespace metafuse
