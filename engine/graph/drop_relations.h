// Takes relations out of a graph, as --drop-relations asks.
#pragma once

#include "engine/graph/graph.h"

namespace metafuse {

enum class UnknownRelations : std::uint8_t { refuse, ignore };

/// Drops the relations and families with these names and their inverses, with the manifest's metapaths and
/// the held-out triples that use them. The nodes stay. It tells the user what went, on standard error.
Graph without_relations(Graph graph, const std::vector<std::string>& names,
                        UnknownRelations unknown = UnknownRelations::refuse);

}  // namespace metafuse
