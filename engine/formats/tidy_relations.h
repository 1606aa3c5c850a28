#pragma once

#include "engine/graph/graph.h"

namespace metafuse {

/// Makes another tool's relations ours. Sorts their edges, so that the order of a file's lines leaves no
/// trace, and gives each a name of its own. Leaves out those that only reverse another, since here every
/// relation is walked both ways, and then those in `drop`.
void tidy_relations(Graph& graph, const std::vector<std::string>& drop);

}  // namespace metafuse
