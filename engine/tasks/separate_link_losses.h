#pragma once

#include "engine/models/path_model.h"
#include "engine/tasks/joint_link_prediction.h"

namespace metafuse {

/// Trains each part of a PathModel on a loss of its own, and validates the whole. Under one loss, the encoder
/// would explain the training links by their own edges, and leave the paths little to learn.
///
/// The training loss is the encoder's plus the mean of the paths' over LinkFolds. The paths score a fold's
/// links on the graph without them, just as they will later score links that the graph lacks.
class SeparateLinkLosses final : public Task {
 public:
  /// `whole` is the task on the model's embeddings. With several targets it is also `joint`, whose heads
  /// start as the identity and are trained here.
  SeparateLinkLosses(RunContext& run, PathModel& model, const std::vector<LinkSplit>& splits,
                     int32_t negatives, Task& whole, JointLinkPrediction* joint);

  void training_loss(float* loss) override;
  bool has_validation() const override { return whole_.has_validation(); }
  void validation_loss(float* loss) override { whole_.validation_loss(loss); }

 private:
  /// One part of the model.
  struct Part {
    std::deque<LinkHead> heads;                           ///< None for a lone target.
    std::vector<std::pair<Activation, Activation>> ends;  ///< What each target's pairs are scored on.
    std::deque<LinkPrediction> tasks;  ///< One for each target, for each of the part's passes in turn.
  };

  void take_pass(Part& part, int32_t pass, int64_t first_loss);

  Backend& backend_;
  PathEmbeddings& paths_;
  Task& whole_;
  Part of_encoder_, of_paths_;
  std::vector<PathEmbeddings::Edges> folds_;
  MatrixBuffer<float> losses_, sum_;
};

}  // namespace metafuse
