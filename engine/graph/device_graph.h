// The parts of a graph that models ask for, put on the device once and kept across repeated runs.
#pragma once

#include <functional>
#include <map>

#include "engine/graph/device_features.h"
#include "engine/graph/subgraph.h"

namespace metafuse {

/// Receives a line that the user should see.
using Notify = std::function<void(const std::string&)>;

class DeviceGraph {
 public:
  /// `limits.bytes` is for all subgraphs together. The graph must outlive this object.
  DeviceGraph(Backend& backend, const Graph& graph, const SubgraphLimits& limits, Notify notify,
              Ranks ranks = {});

  const Graph& host() const { return graph_; }
  const SubgraphLimits& limits() const { return limits_; }
  const DeviceFeatures& features(int32_t type);
  /// Gives a type features that were learnt in this run, before anything has asked for its own.
  const DeviceFeatures& learn_features(int32_t type, DenseMatrix vectors);
  const std::map<int32_t, DeviceFeatures>& learnt_features() const { return learnt_; }
  /// Gives each rank a range of a type's nodes, with equal shares of these metapaths' edges. Only the first
  /// call for a type counts, and it comes before any of the type's subgraphs.
  void share_out(int32_t type, const std::vector<Metapath>& metapaths);
  /// Throws SubgraphTooLarge, on every rank if on any.
  const Subgraph& subgraph(const Metapath& metapath);
  /// Frees the other subgraphs of a type, which an earlier run chose.
  void keep_only(int32_t type, const std::vector<Metapath>& metapaths);

  /// Forgets what the last seed drew, so that a repeat equals a single run on its seed.
  void reseed(uint64_t seed);

 private:
  Backend& backend_;
  const Graph& graph_;
  SubgraphLimits limits_;
  Notify notify_;
  Ranks ranks_;
  std::map<int32_t, RowShare> shares_;
  std::map<int32_t, DeviceFeatures> features_, learnt_;
  std::map<std::string, Subgraph> subgraphs_;
};

}  // namespace metafuse
