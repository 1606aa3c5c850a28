// Divides one relation's edges for link prediction, so that nothing held out can reach training.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace metafuse {

struct LabelledPairs {
  Pairs positives, negatives;
};

struct LinkSplitRequest {
  std::int32_t relation = 0;
  std::array<double, 3> shares{7, 1, 2};  ///< Training, validation and test, where the user gives no split.
  /// Above zero, this share of the training edges is supervised and kept out of the message graph, and the
  /// others only carry messages. At zero, every training edge does both.
  double supervision_share = 0;
  std::uint64_t seed = 0;
};

/// Within one node type a pair has no direction: (a, b) and (b, a) are one pair, listed once, and a node
/// is never paired with itself. Positives are sets, in an order that does not depend on the files' order.
struct LinkSplit {
  /// All that models may see: the graph with only the message edges of the relation, and no labels.
  /// Nodes that only the validation files or the training negatives mention follow their type's others.
  Graph messages;
  /// The supervised pairs. Their negatives are the user's, or empty, to be drawn afresh each epoch.
  LabelledPairs training;
  LabelledPairs validation;  ///< May be empty.
  /// May name nodes that only the test files mention: node `count + k` of a type is unseen_ids[type][k].
  /// They are in no graph, so that the test files cannot change what is learnt.
  LabelledPairs test;
  std::vector<std::vector<std::string>> unseen_ids;
  /// Every training edge, supervised or not, with a row per `from` node. Within one type it holds both
  /// directions, and no diagonal.
  SparseMatrix training_edges;
  std::string description;         ///< One line on where the split and its negatives came from.
  std::vector<std::string> notes;  ///< What else the user should know.
  std::int32_t relation = 0;
  /// HGB's protocol, where the test pairs keep their direction within one type too.
  bool hgb = false;

  /// The user's id of a node, seen or not.
  std::string id(std::int32_t type, std::int32_t node) const {
    const NodeType& seen = messages.node_types[type];
    return node < seen.count ? seen.id(node) : unseen_ids[type][node - seen.count];
  }
};

/// Then one can give the other's links away.
inline bool join_the_same_types(const Relation& a, const Relation& b) {
  return std::minmax(a.from, a.to) == std::minmax(b.from, b.to);
}

/// The relation that `name` gives (--link), else the manifest's `link`, else the only one there is.
std::int32_t link_relation(const Graph& graph, const std::string& name);

/// As link_relation, but with no name and no `link`, all the relations whose folder held links out, if any.
std::vector<std::int32_t> link_targets(const Graph& graph, const std::string& name);

/// Whether the manifest or the folder supplies this relation's held-out pairs, so that shares are not used.
bool has_own_split(const Graph& graph, std::int32_t relation);

/// Reads the relation's split files, if it has any. Throws InputError for a split that leaks or cannot be
/// used.
LinkSplit split_links(const Graph& graph, const LinkSplitRequest& request);

/// A split for each of link_targets(), in place of `request.relation`. What any holds out is hidden from all.
/// Models see the first one's `messages`; the others' only name the nodes.
std::vector<LinkSplit> split_links(const Graph& graph, const std::vector<std::int32_t>& targets,
                                   LinkSplitRequest request);

}  // namespace metafuse
