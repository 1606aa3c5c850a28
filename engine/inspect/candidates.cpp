#include "engine/inspect/candidates.h"

namespace metafuse {

// Every hop can be walked back, so no length has fewer chains than a shorter one.
std::optional<HopChains> all_chains(HopIndex& index, std::int32_t type, std::int32_t length,
                                    std::size_t most) {
  HopChains chains(1);
  for (std::int32_t step = 0; step < length; ++step) {
    HopChains longer;
    for (const std::vector<Hop>& chain : chains) {
      for (const Hop hop : index.distinct_hops(chain.empty() ? type : hop_end(index.graph(), chain.back()))) {
        if (longer.size() == most) return std::nullopt;
        longer.emplace_back(chain).push_back(hop);
      }
    }
    chains = std::move(longer);
  }
  return chains;
}

std::optional<HopChains> symmetric_chains(HopIndex& index, std::int32_t type, std::int32_t length,
                                          std::size_t most) {
  const std::optional<HopChains> halves = all_chains(index, type, length / 2, most);
  if (!halves) return std::nullopt;
  HopChains chains;
  for (const std::vector<Hop>& half : *halves) {
    if (length % 2 == 0) {
      chains.push_back(there_and_back(half));
      continue;
    }
    for (const Hop middle : index.distinct_hops(half.empty() ? type : hop_end(index.graph(), half.back()))) {
      if (middle.direction != Direction::both) continue;
      if (chains.size() == most) return std::nullopt;
      std::vector<Hop>& chain = chains.emplace_back(there_and_back(half));
      chain.insert(chain.begin() + std::ssize(half), middle);
    }
  }
  return chains;
}

}  // namespace metafuse
