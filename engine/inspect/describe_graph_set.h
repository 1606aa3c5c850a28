#pragma once

#include "engine/graph/graph_set.h"
#include "engine/inspect/text_report.h"

namespace metafuse {

/// The graphs' sizes and labels, the kinds of node, and the graphs that seem to be copies of each other.
void describe_graph_set(const GraphSet& set, TextReport& report);

}  // namespace metafuse
