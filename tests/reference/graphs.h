// Graphs on the host, and seeded generators of the shapes that stress a kernel in different ways.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "kernels/edges.h"

namespace metafuse::reference {

struct HostCsr {
  int32_t columns = 0;
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> neighbours;

  int32_t rows() const { return static_cast<int32_t>(offsets.size()) - 1; }
  int64_t edge_count() const { return std::ssize(neighbours); }
  std::span<const int32_t> row(int64_t index) const {
    return std::span(neighbours).subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }
  Csr view() const { return {rows(), columns, offsets.data(), {neighbours.data(), edge_count()}}; }

  /// Sorts the list and drops its repeats.
  void add_row(std::vector<int32_t> list);
  void add_row_as_it_is(const std::vector<int32_t>& list);
  int64_t largest_degree() const;
};

/// Zipf's law over `count` ids, whose ranks are shuffled.
std::discrete_distribution<int32_t> shuffled_zipf(int32_t count, std::mt19937& random);

HostCsr from_lists(int32_t columns, const std::vector<std::vector<int32_t>>& lists);
HostCsr transposed(const HostCsr& graph);

/// The same edges with a third of them twice, each list in a random order.
HostCsr scrambled(const HostCsr& graph);

/// Each row draws from none to twice `mean_degree` neighbours, all columns alike.
HostCsr uniform_graph(int32_t rows, int32_t columns, int32_t mean_degree, uint32_t seed = 1);

/// Both ends of each edge follow Zipf's law, in shuffled order: a few hubs, and many nodes with no edge.
HostCsr power_law_graph(int32_t rows, int32_t columns, int32_t mean_degree, uint32_t seed = 1);

/// Each pair is an edge with probability `fill`, as on a long metapath.
HostCsr near_dense_graph(int32_t rows, int32_t columns, double fill, uint32_t seed = 1);

/// Four rows. The second holds every column, so that it starts off a cut; the third is empty.
HostCsr hub_graph(int32_t leaves);

}  // namespace metafuse::reference
