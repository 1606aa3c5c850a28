// The models that learn something while they are built, built instead from what a run saved.
#pragma once

#include "engine/layers/diffusion.h"
#include "engine/models/walk_embeddings.h"

namespace metafuse {

/// Those that HMSG adds to a type's subgraphs. A type with no features has none.
std::vector<DiffusedView> diffused_views_of(const DeviceGraph& graph, const Settings& settings, int32_t type,
                                            const std::vector<const Subgraph*>& subgraphs);

/// That of the projection that HMSG or HAN gives a metapath's sources.
std::string projection_name(const Graph& graph, const Settings& settings, const Metapath& metapath);

/// HMSG or HAN, on these metapaths, whose weights stay as they are given. The request's graph has any learnt
/// features.
std::unique_ptr<Model> restore_hmsg(const ModelRequest& request, const std::vector<MetapathShare>& metapaths);

/// The same for MAGNN.
std::unique_ptr<Model> restore_magnn(const ModelRequest& request,
                                     const std::vector<MetapathShare>& metapaths);

std::unique_ptr<Model> restore_walk_model(const ModelRequest& request, WalkEmbeddings embeddings);

}  // namespace metafuse
