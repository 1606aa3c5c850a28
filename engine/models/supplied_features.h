#pragma once

#include <set>

#include "engine/models/model.h"

namespace metafuse {

inline bool has_own_features(const ModelRequest& request, int32_t type) {
  return columns_of(request.graph.host().node_types[type].features) > 0;
}

/// Gives these types DeepWalk's vectors as their features, unless a saved model already has.
void supply_features(const ModelRequest& request, const std::set<int32_t>& types);

}  // namespace metafuse
