// Metapaths: how they are spelt, and which ones a graph offers.
#pragma once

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

  bool operator==(const Hop&) const = default;
};

/// A walk from the target type, types.front(), to the source type, types.back().
struct Metapath {
  std::string name;  ///< The one canonical spelling, which parse_metapath reads back.
  std::vector<std::int32_t> types;
  std::vector<Hop> hops;

  std::int32_t target() const { return types.front(); }
  std::int32_t source() const { return types.back(); }
};

/// The same hops walked from the other end.
std::vector<Hop> reversed(const std::vector<Hop>& hops);

/// The pairs that a hop joins, with a row for each node that it starts from.
SparseMatrix adjacency(const Graph& graph, Hop hop);

/// Throws InputError for a spelling that is unknown, ambiguous or does not chain.
Metapath parse_metapath(const Graph& graph, std::string_view spelling);

/// For each relation at `target`: one hop along it and, where that leaves the type, there and back.
/// A relation that joins the same pairs as an earlier one is passed over.
std::vector<Metapath> short_metapaths(const Graph& graph, std::int32_t target);

}  // namespace metafuse
