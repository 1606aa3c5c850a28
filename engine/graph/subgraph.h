// A metapath's subgraph: the set of (target, source) pairs that it joins, built on the device.
#pragma once

#include <optional>

#include "engine/error.h"
#include "engine/graph/device_tiles.h"
#include "engine/graph/metapath.h"
#include "engine/ranks.h"
#include "kernels/math/random.h"

namespace metafuse {

struct Subgraph {
  Metapath metapath;
  DeviceCsr by_target;
  std::optional<DeviceCsr> by_source;  ///< Absent where the subgraph is its own transpose.
  DeviceTiles target_tiles, source_tiles;
  RowShare share;  ///< Where it is split, the lists hold only this rank's targets.

  /// Adds them where they gain.
  void add_tiles(Backend& backend);

  EdgePlan plan() const {
    return {.by_target = by_target.view(),
            .by_source = (by_source ? *by_source : by_target).view(),
            .first_target = share.first(),
            .target_tiles = target_tiles.view(),
            .source_tiles = (by_source ? source_tiles : target_tiles).view()};
  }
  int64_t bytes() const {
    return by_target.bytes() + (by_source ? by_source->bytes() : 0) + target_tiles.bytes() +
           source_tiles.bytes();
  }
};

struct SubgraphLimits {
  int64_t bytes = INT64_MAX;
  int32_t max_neighbours = 0;  ///< Zero keeps them all.
  RandomSource random;         ///< Draws the neighbours that are kept.
  bool wants_tiles = true;     ///< Only attention reads them.
  int64_t bytes_to_choose_by =
      bytes;  ///< What decides among metapaths. It stays as a job's first start had it.
};

class SubgraphTooLarge : public InputError {
 public:
  using InputError::InputError;
};

/// Throws SubgraphTooLarge before it allocates the edges, if they would pass the limit.
Subgraph build_subgraph(Backend& backend, const Graph& graph, const Metapath& metapath,
                        const SubgraphLimits& limits, const std::optional<RowShare>& share = {});

/// Adds to `edges` those of each of this rank's rows, until they pass the limit.
void count_edges(Backend& backend, const Graph& graph, const Metapath& metapath, const SubgraphLimits& limits,
                 const RowShare& share, std::span<int64_t> edges);

}  // namespace metafuse
