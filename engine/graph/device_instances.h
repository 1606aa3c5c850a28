// A sample of a metapath's instances in a back end's memory.
#pragma once

#include "engine/graph/subgraph.h"
#include "kernels/instance_attention.h"

namespace metafuse {

/// The plan's sources are a block of rows for each place on the metapath, with a row for each node of its
/// type.
class DeviceInstances {
 public:
  /// Throws SubgraphTooLarge before it draws any, if they would pass the limit.
  DeviceInstances(Backend& backend, const Graph& graph, const Metapath& metapath,
                  const SubgraphLimits& limits, int32_t threads);

  const Metapath& metapath() const { return metapath_; }
  InstancePlan plan() const;
  /// Where a place's block starts. The one past the last is the number of rows.
  int32_t first_row(size_t place) const { return first_rows_[place]; }
  int32_t rows() const { return first_rows_.back(); }

  int64_t count() const { return members_.size() / std::ssize(metapath_.types); }
  int32_t targets_with_none() const { return by_target_.empty_rows(); }
  int64_t bytes() const;

 private:
  Metapath metapath_;
  std::vector<int32_t> first_rows_;
  DeviceCsr by_target_, by_source_;
  Buffer<int32_t> source_pairs_, members_;
  Buffer<int64_t> offsets_;
  int64_t most_instances_ = 0;
};

}  // namespace metafuse
