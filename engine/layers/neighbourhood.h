#pragma once

#include "engine/graph/subgraph.h"
#include "engine/layers/layer.h"

namespace metafuse {

/// One subgraph that an aggregator turns from rows of sources into rows of targets.
struct Neighbourhood {
  const Subgraph* subgraph = nullptr;
  Activation sources, targets;
  Write source_gradient = Write::assign;  ///< Several subgraphs may read the same sources.
};

}  // namespace metafuse
