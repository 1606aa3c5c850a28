// A metapath's instances, which are its walks, and MAGNN's sample of them.
#pragma once

#include "engine/graph/subgraph.h"

namespace metafuse {

/// Numbers each target's instances in the order of their nodes, so that any one is found without the others.
class InstanceSampler {
 public:
  /// Reads `max_neighbours`, the most instances for a target, and `random`. Throws InputError if a target
  /// has too many to number.
  InstanceSampler(const Graph& graph, const Metapath& metapath, const SubgraphLimits& limits);

  /// How many `sample` gives.
  int64_t kept(int32_t target) const;

  /// The kept instances, one after another, each as a node for each of the metapath's types.
  ///
  /// They are drawn without replacement, with weight c^(-1/4) where c of the target's instances end at the
  /// same node. The cost grows with the cap, and not with the instances that there are. So past two hops,
  /// where counting would take a search, a target with many draws from a uniform pool, which estimates c.
  std::vector<int32_t> sample(int32_t target) const;

 private:
  struct Step {
    SparseMatrix edges;
    std::vector<int64_t> ends;  ///< For each edge, the walks onwards by it and by those before it in its row.

    int64_t walks_from(int32_t node) const;
  };
  class Draws;

  /// Writes the instance's nodes, if there is room for them, and returns the last.
  int32_t follow(int32_t target, int64_t number, std::span<int32_t> nodes = {}) const;
  int64_t two_hop_walks(int32_t target, int32_t end) const;
  std::vector<int64_t> draw_by_rejection(int32_t target, Draws& draws) const;
  std::vector<int64_t> draw_from_pool(int32_t target, Draws& draws) const;

  std::vector<Step> steps_;
  SparseMatrix last_hop_back_;  ///< Only for two hops.
  int64_t cap_;
  RandomSource random_;
};

}  // namespace metafuse
