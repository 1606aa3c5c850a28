// Metapaths: how they are spelt, and the hops that they are made of.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"

namespace metafuse {

enum class Direction : std::uint8_t {
  forward,
  backward,
  both,  ///< Only for a relation within one node type.
};

struct Hop {
  std::int32_t relation = 0;
  Direction direction = Direction::forward;

  auto operator<=>(const Hop&) const = default;
};

/// A walk from the target type, types.front(), to the source type, types.back().
struct Metapath {
  std::string name;  ///< The one canonical spelling, which parse_metapath reads back.
  std::vector<std::int32_t> types;
  std::vector<Hop> hops;

  std::int32_t target() const { return types.front(); }
  std::int32_t source() const { return types.back(); }
};

/// The same, walked from the other end.
Hop reversed(Hop hop);
std::vector<Hop> reversed(const std::vector<Hop>& hops);
std::vector<Hop> there_and_back(std::vector<Hop> hops);

/// The node type where a hop arrives.
std::int32_t hop_end(const Graph& graph, Hop hop);

/// Each relation at `type`, walked away from it.
std::vector<Hop> hops_from(const Graph& graph, std::int32_t type);

struct HopEdges {
  std::vector<std::int32_t> from, to;
};

/// A relation's edges as a hop walks them, with their repeats.
HopEdges hop_edges(const Graph& graph, Hop hop);

/// The pairs that a hop joins, with a row for each node that it starts from.
SparseMatrix adjacency(const Graph& graph, Hop hop);

/// Every edge in both directions, with the types' nodes numbered one type after another.
SparseMatrix untyped_adjacency(const Graph& graph);

Metapath metapath_along(const Graph& graph, std::int32_t target, const std::vector<Hop>& hops);

/// Throws InputError for a spelling that is unknown, ambiguous or does not chain.
Metapath parse_metapath(const Graph& graph, std::string_view spelling);

}  // namespace metafuse
