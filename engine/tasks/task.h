#pragma once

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
};

}  // namespace metafuse
