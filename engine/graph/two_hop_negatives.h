// The hard negatives that the Heterogeneous Graph Benchmark tests links against.
#pragma once

#include "engine/graph/pair_set.h"
#include "kernels/math/random.h"

namespace metafuse {

/// For each positive of `relation`, a pair of its first node and a node of the second type, drawn uniformly
/// and with replacement among those exactly two steps away. A step follows any relation either way, held-out
/// links included. A first node with none gets no pair. Memory is linear in the edges, and a hub is not
/// walked through.
std::vector<NodePair> draw_two_hop_negatives(const Graph& graph, const Relation& relation,
                                             const PairSet& positives, RandomSource source);

}  // namespace metafuse
