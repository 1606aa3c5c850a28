#pragma once

#include "engine/layers/layer.h"

namespace metafuse {

/// Attention between the metapaths of one node type (kernels/metapath_attention.h). Each metapath gives a
/// view of every node, and has one share for all of them. A lone view is the output itself.
class ViewMixer {
 public:
  ViewMixer(RunContext& run, const std::string& name, int32_t views, int32_t nodes, int32_t width)
      : ViewMixer(run, name, views, RowShare::whole(nodes), width) {}
  /// For this rank's nodes alone. The shares are still those of all nodes.
  ViewMixer(RunContext& run, const std::string& name, int32_t views, const RowShare& nodes, int32_t width);

  /// Where a metapath's aggregator writes.
  Activation view(int32_t index) const { return views_.view().slice(int64_t{index} * nodes_, nodes_); }
  /// From now on these are the shares, so that no node's output depends on which others there are.
  void freeze(std::vector<float> shares);
  void forward(Mode mode);
  void backward();
  Activation output() const { return is_mixing() ? mixed_.view() : view(0); }
  /// As of the last forward pass.
  std::vector<float> shares() const;

 private:
  bool is_mixing() const { return scores_.size() > 1; }

  Backend& backend_;
  Ranks ranks_;
  int32_t nodes_;
  float fraction_;  ///< Of all the nodes.
  bool frozen_ = false;
  ActivationBuffer views_, mixed_;
  Parameter weight_, bias_, query_;
  MatrixBuffer<float> hidden_;
  Buffer<float> scores_, d_scores_, shares_;
};

}  // namespace metafuse
