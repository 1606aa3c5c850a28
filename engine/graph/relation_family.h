// The relations that one manifest entry's `type_column` makes, such as rated.1 to rated.5.
#pragma once

#include "engine/graph/graph.h"

namespace metafuse {

/// If `name`, or with none the graph's `link`, is a family's, puts one relation of that name, with all their
/// edges, in the place of its members. With neither, does so if the graph is only one family.
Graph with_family_merged(Graph graph, const std::string& name);

}  // namespace metafuse
