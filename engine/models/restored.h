// The models that learn something while they are built, built instead from what a run saved.
#pragma once

#include "engine/models/walk_embeddings.h"

namespace metafuse {

/// On these metapaths, whose weights stay as they are given. The request's graph has any learnt features.
std::unique_ptr<Model> restore_hmsg(const ModelRequest& request, const std::vector<MetapathShare>& metapaths);

std::unique_ptr<Model> restore_walk_model(const ModelRequest& request, WalkEmbeddings embeddings);

}  // namespace metafuse
