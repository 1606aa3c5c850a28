// The pairs of nodes whose edges a split kept from a model. A split takes all the edges between two nodes
// together, whatever their relation and direction.
#pragma once

#include <utility>

#include "engine/graph/graph.h"

namespace metafuse {

/// Each end is its type · 2^32 + its node, and the lower one is first.
using TypedPair = std::pair<std::int64_t, std::int64_t>;

/// The pairs that `whole` joins and `messages`, which has the same relations, does not. They ascend.
std::vector<TypedPair> held_out_pairs(const Graph& whole, const Graph& messages);

/// Takes the edges that join these pairs out of every relation.
void hide_pairs(Graph& graph, const std::vector<TypedPair>& ascending);

}  // namespace metafuse
