// Many small graphs, each with a label of its own.
#pragma once

#include "engine/graph/graph.h"

namespace metafuse {

struct GraphSet {
  /// All the graphs side by side, with each one's nodes together and in the graphs' order. Its one node type
  /// has as features a one-hot code of `type_of`, then any attributes, standardised. An edge label is a
  /// relation.
  Graph joined;
  std::vector<std::int32_t> first_nodes;  ///< Of each graph, and then the number of nodes.
  std::vector<std::int32_t> type_of;      ///< For each node, an index into type_names.
  std::vector<std::string> type_names;
  bool undirected = false;  ///< Whether every edge is listed both ways, under one relation.
  NodeType graphs;          ///< The graphs' ids and labels, as if each were a node.
};

/// Whether a value of --data is for load_graph_set, and not for load_graph.
bool is_graph_set(const std::string& name_or_path);

/// Reads a public set or a TU folder. `encoding` is a saved model's joined.node_types[0].feature_encoding,
/// which then fixes type_names and the features' columns.
GraphSet load_graph_set(const std::string& name_or_path, const std::string& encoding = {});

}  // namespace metafuse
