#pragma once

#include <deque>

#include "engine/layers/link_head.h"
#include "engine/models/model.h"
#include "engine/tasks/link_prediction.h"

namespace metafuse {

/// Several relations on one model's embeddings, each through a LinkHead. The loss is the sum of theirs.
class JointLinkPrediction final : public Task {
 public:
  JointLinkPrediction(RunContext& run, const Model& model, const std::vector<LinkSplit>& splits,
                      int32_t negatives, bool heads_start_as_identity = false);

  void training_loss(float* loss) override;
  bool has_validation() const override;
  void validation_loss(float* loss) override;

  /// In the order of the splits.
  LinkHead& head(std::size_t target) { return heads_[target]; }

 private:
  void sum_losses(Mode mode, float* loss);

  Backend& backend_;
  std::deque<LinkHead> heads_;
  std::deque<LinkPrediction> tasks_;
  MatrixBuffer<float> losses_, sum_;
};

}  // namespace metafuse
