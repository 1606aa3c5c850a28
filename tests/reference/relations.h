// The operations of R-GCN and DistMult, one edge, pair or triple at a time.
#pragma once

#include "kernels/sample_triples.h"
#include "tests/reference/graphs.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

/// Relations, heads and tails all follow Zipf's law, so there are hubs, repeats and unused ids.
std::vector<Triple> skewed_triples(int64_t count, int32_t heads, int32_t relations, int32_t tails);

Table gather_rows(const Table& x, const std::vector<int32_t>& rows);

struct TypedProduct {
  Table out, d_x, d_weights;
};
/// `out` has a row for each pair. `d_out` may be absent, or have rows to spare.
TypedProduct typed_product(const HostCsr& pairs, const Table& x, const Table& weights, int32_t blocks,
                           const Table& d_out);

/// Only the entries in use. `by_pair` has a row for each edge.
struct MessagePlan {
  HostCsr pairs, by_source, by_pair, by_target;
  std::vector<int32_t> pair_relations;
  std::vector<double> by_pair_scales, by_target_scales;
};
MessagePlan message_plan(const std::vector<Triple>& edges, int32_t sources, int32_t relations,
                         int32_t targets, Normaliser normaliser);

/// Only the entities in use.
struct TripleSample {
  std::vector<Triple> sample, edges;
  std::vector<int32_t> corruptions, entities, numbers;
};
/// The inputs of `op` are on the host, and only the sizes of its outputs are read.
TripleSample triple_sample(const SampleTriples& op);

struct DistMultLoss {
  Table value, d_entities, d_relations;
};
DistMultLoss triple_loss(const std::vector<Triple>& triples, const std::vector<int32_t>& corruptions,
                         const Table& entities, const Table& relations, int32_t entity_count, double penalty);

}  // namespace metafuse::reference
