#pragma once

#include "engine/graph/node_split.h"
#include "engine/inspect/text_report.h"

namespace metafuse {

/// Each class's count in each part of the split, or the spread of each column of numbers. With an empty
/// split, the totals alone.
void describe_balance(const Labels& labels, const NodeSplit& split, TextReport& report);

/// The balance, held-out nodes that are cold or copy a training node, and relations that leak the labels.
void describe_labels(const Graph& graph, std::int32_t type, const NodeSplit& split, TextReport& report);

}  // namespace metafuse
