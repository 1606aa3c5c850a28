// Node vectors from random walks and skip-gram.
#pragma once

#include <map>

#include "engine/models/model.h"

namespace metafuse {

/// A vector for every node of each type, indexed by type; zeros for a node that no walk trained.
using WalkEmbeddings = std::map<int32_t, DenseMatrix>;

/// Uniform walks over every relation, in both directions, with types ignored.
WalkEmbeddings deepwalk_embeddings(const ModelRequest& request);

/// Walks that repeat metapaths, each of which ends at the type where it starts. With `ends_only`, the
/// nodes of other types are deleted from the walks.
WalkEmbeddings metapath_walk_embeddings(const ModelRequest& request, const std::vector<Metapath>& metapaths,
                                        bool ends_only);

}  // namespace metafuse
