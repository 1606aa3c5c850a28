#pragma once

#include "engine/graph/metapath.h"
#include "engine/inspect/inspection.h"
#include "engine/inspect/text_report.h"

namespace metafuse {

/// A node type, as one task sees it.
struct InspectedType {
  std::int32_t type = 0;
  std::span<const std::int32_t> training_nodes;
  std::int32_t types_embedded = 1;  ///< They share the memory.
  std::string link;
  std::span<const Metapath> given;  ///< By the flag or the manifest, for any type.
};

/// The table of candidates, with those that are given and those that a trainer would choose.
void describe_metapaths(const Graph& graph, const InspectedType& target, const Inspection& inspection,
                        TextReport& report);

}  // namespace metafuse
