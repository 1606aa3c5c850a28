#pragma once

#include "engine/graph/graph.h"
#include "engine/inspect/text_report.h"

namespace metafuse {

/// For each type and node, whether an edge joins it to another node.
std::vector<std::vector<bool>> linked_nodes(const Graph& graph);

/// The node types with their cold nodes, and the relations with their degrees.
void describe_structure(const Graph& graph, TextReport& report);

}  // namespace metafuse
