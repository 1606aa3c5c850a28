// Finds relations that give the training labels away. Every figure here is exact.
#pragma once

#include <span>

#include "engine/graph/graph.h"

namespace metafuse {

struct RelationEvidence {
  std::int32_t relation = 0;
  /// The share of the differences between training labels that this relation alone accounts for.
  double explained = 0;
  std::string warning;  ///< Empty unless it seems to leak.
};

/// For each relation at a labelled type, the most telling first. Empty if too few training labels differ.
std::vector<RelationEvidence> label_evidence(const Graph& graph, std::int32_t type,
                                             std::span<const std::int32_t> training_nodes);

/// The warnings alone, and no more of them than can be read.
std::vector<std::string> leak_warnings(const Graph& graph, std::int32_t type,
                                       std::span<const std::int32_t> training_nodes);

}  // namespace metafuse
