// Held-out links that came with the graph, as a DGL folder's masks or an HGB folder's test file.
#pragma once

#include "engine/graph/supplied_links.h"

namespace metafuse {

/// Whether any relation has Relation::held_out.
bool has_held_out_links(const Graph& graph);

/// Takes the edges that join `hidden` pairs of relation `link` out of every relation between its two types,
/// whichever way they run. Each other relation that loses some gets a note.
void hide_links(Graph& graph, std::int32_t link, const PairSet& hidden, std::vector<std::string>& notes);

/// For each of `targets`, which have Relation::held_out, its validation and test links, which are hidden in
/// `graph`. Where no validation links are given, each first node keeps its first link and each other link
/// validates with probability 0.1. The test negatives of HGB are drawn here, alike for every seed.
std::vector<LinkParts> take_given_links(Graph& graph, const std::vector<std::int32_t>& targets,
                                        std::uint64_t seed, std::vector<std::string>& notes);

}  // namespace metafuse
