#include "engine/models/supplied_features.h"

#include "engine/models/walk_embeddings.h"

namespace metafuse {

void supply_features(const ModelRequest& request, const std::set<int32_t>& types) {
  if (std::ranges::all_of(types,
                          [&](int32_t type) { return request.graph.learnt_features().contains(type); }))
    return;
  WalkEmbeddings vectors = deepwalk_embeddings(request);
  for (const int32_t type : types) request.graph.learn_features(type, std::move(vectors.at(type)));
}

}  // namespace metafuse
