#include "engine/inspect/hop_lists.h"

#include <algorithm>
#include <tuple>

#include "engine/inspect/fingerprint.h"

namespace metafuse {

HopLists::HopLists(const Graph& graph, Hop hop) {
  const std::int32_t nodes = graph.node_types[hop_end(graph, reversed(hop))].count;
  auto [from, to] = hop_edges(graph, hop);
  row_per_node_ = 8 * std::ssize(from) >= nodes;
  if (!row_per_node_) {
    starts_ = from;
    std::ranges::sort(starts_);
    starts_.erase(std::ranges::unique(starts_).begin(), starts_.end());
    for (std::int32_t& node : from)
      node = static_cast<std::int32_t>(std::ranges::lower_bound(starts_, node) - starts_.begin());
  }
  lists_ = pattern_of(row_per_node_ ? nodes : static_cast<std::int32_t>(starts_.size()),
                      graph.node_types[hop_end(graph, hop)].count, from, to);
  for (std::int32_t node = 0; row_per_node_ && node < nodes; ++node) {
    if (!neighbours(node).empty()) starts_.push_back(node);
  }
}

std::span<const std::int32_t> HopLists::neighbours(std::int32_t node) const {
  std::int64_t row = node;
  if (!row_per_node_) {
    const auto found = std::ranges::lower_bound(starts_, node);
    if (found == starts_.end() || *found != node) return {};
    row = found - starts_.begin();
  }
  return {lists_.indices.begin() + lists_.offsets[row], lists_.indices.begin() + lists_.offsets[row + 1]};
}

bool HopLists::joins_same_pairs(const HopLists& other) const {
  return lists_.indices == other.lists_.indices && starts_ == other.starts_ &&
         std::ranges::all_of(starts_, [&](std::int32_t node) {
           return neighbours(node).size() == other.neighbours(node).size();
         });
}

std::uint64_t HopLists::pairs_fingerprint() const {
  std::uint64_t print = 0;
  for (const std::int32_t node : starts_)
    print = fingerprint({print, static_cast<std::uint64_t>(node), fingerprint(neighbours(node))});
  return print;
}

const std::vector<Hop>& HopIndex::distinct_hops(std::int32_t type) {
  const auto [entry, is_new] = distinct_.try_emplace(type);
  std::vector<Hop>& distinct = entry->second;
  if (!is_new) return distinct;
  // The order of the relations can follow that of a file's rows, so names decide.
  std::vector<Hop> hops = hops_from(graph_, type);
  std::ranges::sort(hops, {}, [&](Hop hop) {
    return std::tuple<bool, const std::string&, const std::string&, Hop>(
        hop.direction == Direction::backward, graph_.relations[hop.relation].name,
        graph_.node_types[hop_end(graph_, hop)].name, hop);
  });
  std::map<std::pair<std::int32_t, std::uint64_t>, std::vector<const HopLists*>> by_end_and_pairs;
  for (const Hop hop : hops) {
    const HopLists& lists = (*this)[hop];
    std::vector<const HopLists*>& alike = by_end_and_pairs[{hop_end(graph_, hop), lists.pairs_fingerprint()}];
    const auto repeats = [&](const HopLists* earlier) { return earlier->joins_same_pairs(lists); };
    if (lists.pairs() == 0 || std::ranges::any_of(alike, repeats)) continue;
    alike.push_back(&lists);
    distinct.push_back(hop);
  }
  return distinct;
}

}  // namespace metafuse
