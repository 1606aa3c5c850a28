// TU Dortmund's format for many small graphs.
#pragma once

#include "engine/graph/graph_set.h"

namespace metafuse {

/// The start of the names of the folder's files, such as MUTAG; empty if it is no TU folder.
std::string tu_name(const std::string& folder);

/// `targets` is "labels" or "attributes", for a folder with both of the graphs' files, or empty.
GraphSet read_tu(const std::string& folder, const std::string& targets, const std::string& encoding);

}  // namespace metafuse
