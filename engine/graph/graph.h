// A heterogeneous graph in the host's memory, as it was read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/matrices.h"
#include "engine/io/split_files.h"
#include "kernels/cross_entropy.h"

namespace metafuse {

/// The part of a split that a node belongs to.
enum class Part : std::uint8_t { none, train, validation, test };

struct Labels {
  std::vector<std::string> class_names;  ///< As the user wrote them.
  std::vector<std::int32_t> classes;     ///< For each node, an index into class_names, or kNoLabel.
  std::vector<Part> split;               ///< The user's part for each node; empty if they gave none.
};

struct NodeType {
  std::string name;
  std::int32_t count = 0;
  std::vector<std::string> ids;  ///< The user's id of each node; empty where that is its row number.
  Features features;
  std::optional<Labels> labels;
  /// What fixes `count`, for messages; empty where the type has just the nodes that edges mention.
  std::string count_origin;

  std::string id(std::int32_t node) const { return ids.empty() ? std::to_string(node) : ids[node]; }
};

/// Edge e joins node from_nodes[e] of type `from` to node to_nodes[e] of type `to`. Edges may repeat.
struct Relation {
  std::string name;
  std::int32_t from = 0, to = 0;  ///< Indices into Graph::node_types.
  std::vector<std::int32_t> from_nodes, to_nodes;
  std::string file;  ///< For messages.
  SplitFiles split;  ///< Only link prediction reads them.
};

struct Graph {
  std::string name;  ///< For people; a generated graph's says "synthetic".
  std::vector<NodeType> node_types;
  std::vector<Relation> relations;
  std::vector<std::string> metapaths;  ///< As spelt in the manifest; may be empty.
  std::string link;                    ///< The name of the relation to predict; may be empty.
};

}  // namespace metafuse
