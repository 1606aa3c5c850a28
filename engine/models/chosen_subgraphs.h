#pragma once

#include "engine/models/model.h"

namespace metafuse {

/// The subgraphs whose targets are of `type`: those of --metapaths, else the manifest's, else the short
/// ones that fit in memory. There is at least one, and none twice.
std::vector<const Subgraph*> chosen_subgraphs(const ModelRequest& request, int32_t type,
                                              bool within_type_only);

}  // namespace metafuse
