#include "tests/reference/graphs.h"

#include <algorithm>
#include <numeric>

namespace metafuse::reference {

std::discrete_distribution<int32_t> shuffled_zipf(int32_t count, std::mt19937& random) {
  std::vector<double> weights(count);
  for (int32_t rank = 0; rank < count; ++rank) weights[rank] = 1.0 / (rank + 1);
  std::shuffle(weights.begin(), weights.end(), random);
  return {weights.begin(), weights.end()};
}

void HostCsr::add_row(std::vector<int32_t> list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  add_row_as_it_is(list);
}

void HostCsr::add_row_as_it_is(const std::vector<int32_t>& list) {
  neighbours.insert(neighbours.end(), list.begin(), list.end());
  offsets.push_back(edge_count());
}

int64_t HostCsr::largest_degree() const {
  int64_t largest = 0;
  for (int32_t r = 0; r < rows(); ++r) largest = std::max(largest, offsets[r + 1] - offsets[r]);
  return largest;
}

HostCsr from_lists(int32_t columns, const std::vector<std::vector<int32_t>>& lists) {
  HostCsr graph{.columns = columns};
  for (const auto& list : lists) graph.add_row(list);
  return graph;
}

HostCsr transposed(const HostCsr& graph) {
  std::vector<std::vector<int32_t>> lists(graph.columns);
  for (int32_t row = 0; row < graph.rows(); ++row) {
    for (const int32_t column : graph.row(row)) lists[column].push_back(row);
  }
  HostCsr result{.columns = graph.rows()};
  for (const auto& list : lists) result.add_row_as_it_is(list);
  return result;
}

HostCsr scrambled(const HostCsr& graph) {
  std::mt19937 random(1);
  HostCsr result{.columns = graph.columns};
  for (int32_t row = 0; row < graph.rows(); ++row) {
    std::vector<int32_t> list;
    for (const int32_t column : graph.row(row)) list.insert(list.end(), random() % 3 == 0 ? 2 : 1, column);
    std::shuffle(list.begin(), list.end(), random);
    result.add_row_as_it_is(list);
  }
  return result;
}

HostCsr uniform_graph(int32_t rows, int32_t columns, int32_t mean_degree, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<std::vector<int32_t>> lists(rows);
  for (auto& list : lists) {
    list.resize(std::uniform_int_distribution(0, 2 * mean_degree)(random));
    for (int32_t& column : list) column = std::uniform_int_distribution(0, columns - 1)(random);
  }
  return from_lists(columns, lists);
}

HostCsr power_law_graph(int32_t rows, int32_t columns, int32_t mean_degree, uint32_t seed) {
  std::mt19937 random(seed);
  auto draw_row = shuffled_zipf(rows, random);
  auto draw_column = shuffled_zipf(columns, random);
  std::vector<std::vector<int32_t>> lists(rows);
  for (int64_t edge = 0; edge < int64_t{rows} * mean_degree; ++edge) {
    const int32_t row = draw_row(random);
    lists[row].push_back(draw_column(random));
  }
  return from_lists(columns, lists);
}

HostCsr near_dense_graph(int32_t rows, int32_t columns, double fill, uint32_t seed) {
  std::mt19937 random(seed);
  std::bernoulli_distribution is_edge(fill);
  std::vector<std::vector<int32_t>> lists(rows);
  for (auto& list : lists) {
    for (int32_t column = 0; column < columns; ++column) {
      if (is_edge(random)) list.push_back(column);
    }
  }
  return from_lists(columns, lists);
}

HostCsr hub_graph(int32_t leaves) {
  std::vector<int32_t> all(leaves);
  std::ranges::iota(all, 0);
  return from_lists(leaves, {{0, leaves / 2, leaves - 1}, all, {}, {leaves - 1}});
}

}  // namespace metafuse::reference
