// Lists the metapaths that a graph's types and relations allow.
#pragma once

#include <optional>

#include "engine/inspect/hop_lists.h"

namespace metafuse {

using HopChains = std::vector<std::vector<Hop>>;

/// Every chain of `length` hops from a type; nothing if there are more than `most`.
std::optional<HopChains> all_chains(HopIndex& index, std::int32_t type, std::int32_t length,
                                    std::size_t most);

/// Only those that read the same from both ends.
std::optional<HopChains> symmetric_chains(HopIndex& index, std::int32_t type, std::int32_t length,
                                          std::size_t most);

}  // namespace metafuse
