// Loads a graph and prints its numbers of nodes and edges, so that loading can be timed alone.
#include <fmt/core.h>

#include <exception>

#include "engine/graph/load.h"

int main(int argc, char** argv) try {
  const metafuse::Graph graph = metafuse::load_graph(argc > 1 ? argv[1] : ".");
  std::int64_t nodes = 0;
  std::int64_t edges = 0;
  for (const metafuse::NodeType& type : graph.node_types) nodes += type.count;
  for (const metafuse::Relation& relation : graph.relations) edges += std::ssize(relation.from_nodes);
  fmt::print("{} {}\n", nodes, edges);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
