#include "engine/graph/subgraph_bound.h"

#include <algorithm>

namespace metafuse {
namespace {

/// The number of paths that end at each node. Only the order of sizes matters, so doubles will do.
using PathCounts = std::vector<double>;

PathCounts carried_forwards(const SparseMatrix& hop, const PathCounts& at_rows) {
  PathCounts at_columns(hop.columns);
  for (std::int32_t row = 0; row < hop.rows; ++row) {
    for (auto edge = hop.offsets[row]; edge < hop.offsets[row + 1]; ++edge) {
      at_columns[hop.indices[edge]] += at_rows[row];
    }
  }
  return at_columns;
}

PathCounts carried_backwards(const SparseMatrix& hop, const PathCounts& at_columns) {
  PathCounts at_rows(hop.rows);
  for (std::int32_t row = 0; row < hop.rows; ++row) {
    for (auto edge = hop.offsets[row]; edge < hop.offsets[row + 1]; ++edge) {
      at_rows[row] += at_columns[hop.indices[edge]];
    }
  }
  return at_rows;
}

std::int64_t nodes_reached(const PathCounts& counts) {
  return std::ranges::count_if(counts, [](double paths) { return paths > 0; });
}

}  // namespace

std::vector<std::int32_t> fewest_reached(std::span<const SparseMatrix> hops) {
  const SparseMatrix& hop = hops.front();
  const std::vector<std::int32_t> onwards =
      hops.size() > 1 ? fewest_reached(hops.subspan(1)) : std::vector<std::int32_t>();
  std::vector<std::int32_t> fewest(hop.rows);
  for (std::int32_t row = 0; row < hop.rows; ++row) {
    for (auto edge = hop.offsets[row]; edge < hop.offsets[row + 1]; ++edge) {
      fewest[row] = hops.size() > 1 ? std::max(fewest[row], onwards[hop.indices[edge]]) : fewest[row] + 1;
    }
  }
  return fewest;
}

Hub largest_hub(std::span<const SparseMatrix> hops) {
  const auto length = static_cast<std::int32_t>(hops.size());
  std::vector<PathCounts> from_start{PathCounts(hops.front().rows, 1)};
  for (const SparseMatrix& hop : hops) from_start.push_back(carried_forwards(hop, from_start.back()));

  Hub hub;
  double most_paths = 0;
  PathCounts to_end(hops.back().columns, 1);
  for (std::int32_t position = length - 1; position > 0; --position) {
    to_end = carried_backwards(hops[position], to_end);
    for (std::int32_t node = 0; node < hops[position].rows; ++node) {
      const double paths = from_start[position][node] * to_end[node];
      if (paths > most_paths) {
        most_paths = paths;
        hub = {position, node};
      }
    }
  }
  if (hub.position == 0) return hub;

  PathCounts targets(hops[hub.position].rows);
  targets[hub.node] = 1;
  PathCounts sources = targets;
  for (std::int32_t hop = hub.position - 1; hop >= 0; --hop) targets = carried_backwards(hops[hop], targets);
  for (std::int32_t hop = hub.position; hop < length; ++hop) sources = carried_forwards(hops[hop], sources);
  hub.targets = nodes_reached(targets);
  hub.sources = nodes_reached(sources);
  return hub;
}

}  // namespace metafuse
