// A heterogeneous graph in the host's memory, as it was read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/label_kind.h"
#include "engine/io/matrices.h"
#include "engine/io/split_files.h"
#include "engine/io/table_columns.h"
#include "kernels/label_loss.h"

namespace metafuse {

/// The part of a split that a node belongs to.
enum class Part : std::uint8_t { none, train, validation, test };

struct Labels {
  std::vector<std::string> class_names;  ///< As the user wrote them; for numbers, their columns' names.
  /// For each node, kNoLabel if it has no label; else an index into class_names, or zero for the other kinds.
  std::vector<std::int32_t> classes;
  std::vector<Part> split;  ///< The user's part for each node; empty if they gave none.
  LabelKind kind = LabelKind::one_class;
  /// For the other kinds, a row for each node and a column for each name: 0 or 1, or the numbers.
  DenseMatrix values;
  double validation_share = 0;  ///< Of the user's training nodes, drawn for each seed to validate.
};

struct NodeType {
  std::string name;
  std::int32_t count = 0;
  std::vector<std::string> ids;  ///< The user's id of each node; empty where that is its row number.
  Features features;
  std::optional<Labels> labels;
  /// What fixes `count`, for messages; empty where the type has just the nodes that edges mention.
  std::string count_origin;
  /// JSON: the vocabularies and scaling that made a table's columns into features. Empty for arrays.
  std::string feature_encoding;
  bool text_ids = false;  ///< Whether ids that look like numbers are taken as they are written too.

  std::string id(std::int32_t node) const { return ids.empty() ? std::to_string(node) : ids[node]; }
};

/// Pair p joins node from[p] of a relation's first type to node to[p] of its second.
struct Pairs {
  std::vector<std::int32_t> from, to;

  std::int64_t size() const { return std::ssize(from); }
};

/// A split of a relation that came with its folder. Only link prediction reads it.
struct HeldOutLinks {
  Pairs validation, test;
  /// HGB's protocol: the test links are not among the edges, and their negatives are two steps away.
  bool hgb = false;
};

/// Edge e joins node from_nodes[e] of type `from` to node to_nodes[e] of type `to`. Edges may repeat.
struct Relation {
  std::string name;
  std::int32_t from = 0, to = 0;  ///< Indices into Graph::node_types.
  std::vector<std::int32_t> from_nodes, to_nodes;
  std::string file;  ///< For messages.
  std::optional<HeldOutLinks> held_out;
  SplitFiles split;  ///< Only link prediction reads them.
  /// Where a `type_column` made several relations of one manifest entry, that entry's name; else empty.
  std::string family;
  EdgeColumns columns;  ///< Of `file`, and so of the split's files.
};

/// The nodes are numbered within their types.
struct Fact {
  std::int32_t head = 0, relation = 0, tail = 0;
};

/// A knowledge graph's own validation and test triples, none of which is in the graph. Its one node type
/// holds the entities that training or a dictionary names: entity `count + k` is unseen_entities[k], and
/// relations go on likewise, so that these files cannot change what is learnt.
struct HeldOutFacts {
  std::vector<Fact> validation, test;
  std::vector<std::string> unseen_entities, unseen_relations;
};

struct Graph {
  std::string name;  ///< For people; a generated graph's says "synthetic".
  std::vector<NodeType> node_types;
  std::vector<Relation> relations;
  std::vector<std::string> metapaths;  ///< As spelt in the manifest; may be empty.
  std::string link;                    ///< The name of the relation to predict; may be empty.
  std::optional<HeldOutFacts> held_out;
};

}  // namespace metafuse
