#pragma once

#include "engine/ranks.h"

namespace metafuse {

/// A task turns a model's embeddings into a loss and its gradient. Losses are written on the device.
class Task {
 public:
  virtual ~Task() = default;

  /// Assigns the gradients of the embeddings and of the task's own parameters.
  virtual void training_loss(float* loss) = 0;
  virtual bool has_validation() const = 0;
  /// Whether validation_loss waits for the device, and so cannot be recorded.
  virtual bool validation_waits() const { return false; }
  virtual void validation_loss(float* loss) = 0;
  /// What this rank's losses and gradients count for in their sum. The default suits a task that all run
  /// whole.
  virtual float rank_weight(const Ranks& ranks) const { return 1 / static_cast<float>(ranks.count()); }
};

}  // namespace metafuse
