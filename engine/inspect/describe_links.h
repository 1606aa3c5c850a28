#pragma once

#include "engine/graph/link_split.h"
#include "engine/inspect/text_report.h"

namespace metafuse {

/// The parts of a relation's split, and the held-out links at a node that has no training link.
void describe_links(const Relation& link, const LinkSplit& split, TextReport& report);

/// The same for a knowledge graph, with the held-out triples that training gives away. The reader has
/// already reported and mended any overlap of the parts.
void describe_facts(const Graph& graph, const HeldOutFacts& held_out, TextReport& report);

}  // namespace metafuse
