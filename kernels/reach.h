// Builds a metapath's subgraph: for each start node, the set of nodes where a walk along `hops` can end.
// Rows are counted, scanned into offsets and then listed, so the size is known before it is allocated.
// Scratch memory grows with the nodes and the hops (or with the cap), never with paths or pairs.
#pragma once

#include <span>

#include "kernels/edges.h"
#include "kernels/math/random.h"

namespace metafuse {

struct Reach {
  std::span<const Csr> hops;  ///< One or more; each one's columns are the next one's rows.
  int32_t first_row = 0, rows = 0;
  int32_t cap = 0;          ///< Above zero, a row keeps the sample that math/reach_sample.h draws.
  bool keep_start = false;  ///< The metapath is symmetric, so a sample includes the node itself.
  RandomSource random;
};

/// counts[r] = the size of the set of start node first_row + r.
struct CountReach {
  Reach reach;
  View<int64_t> counts;
};

/// Lists the set of start node first_row + r, ascending, from neighbours[offsets[r]] on.
struct ListReach {
  Reach reach;
  View<const int64_t> offsets;
  View<int32_t> neighbours;
};

}  // namespace metafuse
