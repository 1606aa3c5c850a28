// Which metapaths a model uses for the nodes of one type.
#pragma once

#include "engine/models/model.h"

namespace metafuse {

/// Those of --metapaths, else the manifest's, that start at `type`; none twice.
std::vector<Metapath> given_metapaths(const ModelRequest& request, int32_t type);

/// For walks from a type that was given none: some that return to it. It tells the user which.
std::vector<Metapath> picked_metapaths(const ModelRequest& request, int32_t type);

InputError no_usable_metapath(const ModelRequest& request, int32_t type, bool within_type_only);

/// The subgraphs of the given metapaths, else of some that are chosen to fit in memory. There is at least
/// one. It warns of nodes with no neighbour, unless the model gives each node itself.
std::vector<const Subgraph*> chosen_subgraphs(const ModelRequest& request, int32_t type,
                                              bool within_type_only, bool warns_of_lone_nodes = true);

}  // namespace metafuse
