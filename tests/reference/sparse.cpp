#include "tests/reference/sparse.h"

#include <set>

#include "kernels/math/reach_sample.h"
#include "kernels/max_pool.h"

namespace metafuse::reference {

Table aggregate(const HostCsr& edges, const Table& x, const Table& row_scale, const Table& neighbour_scale,
                const Table& edge_scale) {
  Table weights = edge_scale.cells.empty() ? Table(1, edges.edge_count(), 1) : edge_scale;
  int64_t edge = 0;
  for (int32_t v = 0; v < edges.rows(); ++v) {
    for (const int32_t u : edges.row(v)) {
      weights[edge] = weights[edge] * (row_scale.cells.empty() ? 1 : row_scale[v]) *
                      (neighbour_scale.cells.empty() ? 1 : neighbour_scale[u]);
      ++edge;
    }
  }
  return sparse_product(edges, weights, x);
}

Table sparse_product(const HostCsr& a, const Table& a_values, const Table& b) {
  Table out(a.rows(), b.columns);
  for (int32_t r = 0; r < a.rows(); ++r) {
    for (int64_t entry = a.offsets[r]; entry < a.offsets[r + 1]; ++entry) {
      for (int64_t c = 0; c < b.columns; ++c) out(r, c) += a_values[entry] * b(a.neighbours[entry], c);
    }
  }
  return out;
}

Pooled max_pool(const HostCsr& by_target, const Table& x) {
  Pooled pooled{Table(by_target.rows(), x.columns), Table(by_target.rows(), x.columns, kNoWinner)};
  for (int32_t v = 0; v < by_target.rows(); ++v) {
    for (const int32_t u : by_target.row(v)) {
      for (int64_t c = 0; c < x.columns; ++c) {
        if (x(u, c).value > pooled.out(v, c).value) {
          pooled.out(v, c) = x(u, c);
          pooled.winners(v, c) = u;
        }
      }
    }
  }
  return pooled;
}

Table max_pool_backward(const Table& winners, const Table& d_out, int32_t sources) {
  Table d_x(sources, d_out.columns);
  for (int64_t v = 0; v < d_out.rows; ++v) {
    for (int64_t c = 0; c < d_out.columns; ++c) {
      const auto winner = static_cast<int32_t>(winners(v, c).value);
      if (winner != kNoWinner) d_x(winner, c) += d_out(v, c);
    }
  }
  return d_x;
}

HostCsr reach(const std::vector<HostCsr>& hops, int32_t first_row, int32_t rows) {
  HostCsr ends{.columns = hops.back().columns};
  for (int32_t start = first_row; start < first_row + rows; ++start) {
    std::set<int32_t> frontier{start};
    for (const HostCsr& hop : hops) {
      std::set<int32_t> next;
      for (const int32_t node : frontier) next.insert(hop.row(node).begin(), hop.row(node).end());
      frontier.swap(next);
    }
    ends.add_row({frontier.begin(), frontier.end()});
  }
  return ends;
}

HostCsr sampled_reach(const std::vector<HostCsr>& hops, Reach walk) {
  std::vector<Csr> views;
  views.reserve(hops.size());
  for (const HostCsr& hop : hops) views.push_back(hop.view());
  walk.hops = views;
  const ReachSampler sampler(walk, views.data());
  std::vector<int32_t> scratch(sampler.scratch_size());
  HostCsr ends{.columns = hops.back().columns};
  for (int32_t start = walk.first_row; start < walk.first_row + walk.rows; ++start) {
    // Not through add_row, which would hide a sample that is out of order.
    const View<int32_t> sample = sampler.sample(start, scratch.data());
    ends.neighbours.insert(ends.neighbours.end(), sample.data, sample.data + sample.size);
    ends.offsets.push_back(ends.edge_count());
  }
  return ends;
}

}  // namespace metafuse::reference
