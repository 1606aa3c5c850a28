// Trains any model on any task, with Adam and early stopping.
#pragma once

#include "engine/models/model.h"
#include "engine/tasks/task.h"
#include "kernels/end_epoch.h"

namespace metafuse {

struct TrainingHistory {
  std::vector<EpochLosses> losses;  ///< One per epoch.
  int32_t best_epoch = 0;           ///< Counted from 1.
  bool validated = false;
  double median_epoch_ms = 0;
};

/// One run on one seed: build a model and a task on context(), then allocate, then train.
class Trainer {
 public:
  Trainer(Backend& backend, const Settings& settings, uint64_t seed);

  RunContext& context() { return context_; }

  /// Allocates the declared parameters and the optimiser's state, and touches none of it.
  void allocate();

  /// Leaves the best weights in place, with the model's embeddings computed from them. `observe` sees the
  /// history as it grows. Throws if a loss stops being finite.
  TrainingHistory train(Model& model, Task& task, const std::function<void(const TrainingHistory&)>& observe);

 private:
  /// A training step and a validation pass.
  void run_epoch(Model& model, Task& task);

  Backend& backend_;
  const Settings& settings_;
  Buffer<TrainingState> state_;
  RunContext context_;
  Buffer<float> means_, squares_, best_;
};

}  // namespace metafuse
