// A linear layer that predicts the labels of nodes or graphs: one class, several, or numbers.
#pragma once

#include "engine/graph/node_split.h"
#include "engine/layers/linear.h"
#include "engine/models/model.h"
#include "engine/tasks/task.h"

namespace metafuse {

/// Numbers are learnt as (value − mean) / deviation. Empty for classes.
struct TargetScaling {
  std::vector<double> means, deviations;
};

/// The weights, which the tasks on all batches share. There are none if the model gives the outputs itself.
class LabelHead {
 public:
  /// Numbers are scaled by the training items' statistics. The labels outlive the head.
  LabelHead(RunContext& run, const Model& model, int32_t type, const Labels& labels, const NodeSplit& split);

  /// For each row of the model's all_task_inputs, every class's probability, or the numbers in the user's
  /// units.
  DenseMatrix predict(Matrix<const float> embeddings) const;

  TargetScaling scaling;

 private:
  friend class LabelTask;

  Backend& backend_;
  const Labels& labels_;
  std::vector<Part> parts_;
  std::optional<LinearWeights> weights_;
};

/// The mean cross-entropy, or squared error, of some items. The labels of test items never reach the device.
class LabelTask final : public Task {
 public:
  /// `items` are those of the embeddings' rows, or empty if row k is item k. With `own_rows`, other ranks
  /// have the other items, and the mean is over all of them.
  LabelTask(const LabelHead& head, Activation embeddings, const std::vector<int32_t>& items,
            bool own_rows = false);

  void training_loss(float* loss) override;
  bool has_validation() const override { return validation_.count > 0; }
  void validation_loss(float* loss) override;
  float rank_weight(const Ranks& ranks) const override { return own_rows_ ? 1 : Task::rank_weight(ranks); }

 private:
  struct LabelledPart {
    LabelledPart(const LabelHead& head, const std::vector<int32_t>& items, Part part, bool own_rows);

    Buffer<int32_t> labels;
    MatrixBuffer<float> targets;
    int64_t count = 0;
  };

  void score(const LabelledPart& part, float* loss, Matrix<float> d_outputs);

  Backend& backend_;
  LabelKind kind_;
  bool own_rows_;
  std::optional<Linear> linear_;
  Activation outputs_;
  LabelledPart training_, validation_;
};

}  // namespace metafuse
