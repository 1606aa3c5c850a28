#pragma once

#include "engine/graph/node_split.h"
#include "engine/layers/linear.h"
#include "engine/tasks/task.h"

namespace metafuse {

/// Each node's likeliest class, and that class's probability.
struct ClassPredictions {
  std::vector<int32_t> classes;
  std::vector<float> probabilities;
};

/// A linear layer and mean cross-entropy. The labels of test nodes never reach the device.
class NodeClassification final : public Task {
 public:
  NodeClassification(RunContext& run, Activation embeddings, const Labels& labels, const NodeSplit& split);

  void training_loss(float* loss) override;
  bool has_validation() const override { return validation_.count > 0; }
  void validation_loss(float* loss) override;

  ClassPredictions predict();

 private:
  struct LabelledPart {
    LabelledPart(Backend& backend, const Labels& all, const std::vector<int32_t>& nodes);

    Buffer<int32_t> labels;
    float count;
  };

  Backend& backend_;
  Linear classifier_;
  LabelledPart training_, validation_;
};

}  // namespace metafuse
