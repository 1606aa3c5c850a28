#include "engine/graph/joined_types.h"

#include "engine/error.h"

namespace metafuse {

std::vector<std::int32_t> first_nodes_of(const Graph& graph) {
  std::vector<std::int32_t> firsts{0};
  for (const NodeType& type : graph.node_types) {
    if (type.count > INT32_MAX - firsts.back()) {
      throw InputError("{}: with types ignored, there are more than 2^31 - 1 nodes; drop some relations",
                       graph.name);
    }
    firsts.push_back(firsts.back() + type.count);
  }
  return firsts;
}

SparseMatrix joined_adjacency(std::span<const std::int32_t> first_nodes,
                              std::span<const Relation> relations) {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  for (const Relation& relation : relations) {
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      const std::int32_t from = first_nodes[relation.from] + relation.from_nodes[edge];
      const std::int32_t to = first_nodes[relation.to] + relation.to_nodes[edge];
      rows.insert(rows.end(), {from, to});
      columns.insert(columns.end(), {to, from});
    }
  }
  return pattern_of(first_nodes.back(), first_nodes.back(), rows, columns);
}

}  // namespace metafuse
