#pragma once

#include <cstdint>

#include "engine/graph/graph.h"

namespace metafuse {

/// A synthetic academic graph. Each paper has a planted topic, which its words, authors and venue each
/// reveal only in part. Paper is node type 0 and holds the features and the labels. The link to
/// predict joins papers to their authors.
Graph demo_graph(std::int32_t papers = 2000, std::uint64_t seed = 0);

}  // namespace metafuse
