// The nodes of all types under one numbering, for methods that treat a graph as if it had one type.
#pragma once

#include <span>

#include "engine/graph/graph.h"

namespace metafuse {

/// Each type's first number, and then the total. Throws InputError if that needs more than 32 bits.
std::vector<std::int32_t> first_nodes_of(const Graph& graph);

/// The symmetric pattern of the pairs that any of these relations joins.
SparseMatrix joined_adjacency(std::span<const std::int32_t> first_nodes, std::span<const Relation> relations);

}  // namespace metafuse
