#pragma once

#include <string>

#include "engine/graph/graph.h"

namespace metafuse {

/// Reads `demo`, a public set, a manifest or a folder that holds graph.yaml. Notes go to standard error.
Graph load_graph(const std::string& name_or_path);

}  // namespace metafuse
