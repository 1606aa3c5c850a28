// What can be said of a subgraph's size in time linear in the graph's own edges.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/io/matrices.h"

namespace metafuse {

/// For each node that hops[0] starts from, a number of end nodes that it certainly reaches. It is zero
/// only for a node that reaches none.
std::vector<std::int32_t> fewest_reached(std::span<const SparseMatrix> hops);

/// The inner node that most paths pass through. It joins each of its `targets` to each of its `sources`.
struct Hub {
  std::int32_t position = 0;  ///< Along the metapath; zero where there is no inner node.
  std::int32_t node = 0;
  std::int64_t targets = 0, sources = 0;
};

Hub largest_hub(std::span<const SparseMatrix> hops);

}  // namespace metafuse
