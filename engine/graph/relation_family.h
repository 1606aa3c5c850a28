// The relations that one manifest entry's `type_column` makes, such as rated.1 to rated.5.
#pragma once

#include "engine/graph/graph.h"

namespace metafuse {

/// The first relation of the family that `name`, or with none the graph's `link`, names. With neither, that
/// of the family which is the whole graph, if there is one.
std::optional<std::int32_t> first_of_predicted_family(const Graph& graph, const std::string& name);

/// Puts one relation, with that family's name and all its edges, in the place of its members.
Graph with_family_merged(Graph graph, const std::string& name);

}  // namespace metafuse
