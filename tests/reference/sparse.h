// The operations on graphs other than attention, one edge at a time.
#pragma once

#include "kernels/reach.h"
#include "tests/reference/graphs.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

Table aggregate(const HostCsr& edges, const Table& x, const Table& row_scale, const Table& neighbour_scale,
                const Table& edge_scale = {});
Table sparse_product(const HostCsr& a, const Table& a_values, const Table& b);

struct Pooled {
  Table out, winners;
};
Pooled max_pool(const HostCsr& by_target, const Table& x);
Table max_pool_backward(const Table& winners, const Table& d_out, int32_t sources);

/// Where a walk from each node can end.
HostCsr reach(const std::vector<HostCsr>& hops, int32_t first_row, int32_t rows);

/// What ReachSampler draws on the host. `hops` stands for `walk.hops`.
HostCsr sampled_reach(const std::vector<HostCsr>& hops, Reach walk);

}  // namespace metafuse::reference
