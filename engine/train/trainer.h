// Trains any model on any task, with Adam and early stopping.
#pragma once

#include "engine/models/model.h"
#include "engine/tasks/task.h"
#include "kernels/end_epoch.h"

namespace metafuse {

struct TrainingHistory {
  std::vector<EpochLosses> losses;  ///< One per epoch. The validation loss is NaN where there was none.
  int32_t best_epoch = 0;           ///< Counted from 1.
  bool validated = false;
  double median_epoch_ms = 0;
  bool finished = false;

  /// Infinite if there is none.
  float best_validation() const {
    return validated && best_epoch > 0 ? losses[best_epoch - 1].validation : INFINITY;
  }
};

/// The loss became NaN or infinite.
class Diverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model, or one batch's pass through it, and a task on its embeddings.
struct Objective {
  Model* model = nullptr;
  Task* task = nullptr;
};

/// An epoch takes an optimiser's step on each of `steps` in turn, and then validates.
struct Schedule {
  Schedule() = default;
  Schedule(Model& model, Task& task) : steps{{&model, &task}}, validation{&model, &task} {}

  std::vector<Objective> steps;
  Objective validation;
};

/// One run on one seed: build a model and a task on context(), then allocate, then train.
class Trainer {
 public:
  Trainer(Backend& backend, const Settings& settings, uint64_t seed, Ranks ranks = {});

  RunContext& context() { return context_; }

  /// Allocates the declared parameters and the optimiser's state, and touches none of it.
  void allocate();

  /// Leaves the best weights in place, with the validation model's embeddings computed from them, and frees
  /// the optimiser's state. `observe` sees the history as it grows, while there are epochs to come. Throws if
  /// a loss stops being finite. To go on from an earlier history, first fill state_of it.
  TrainingHistory train(const Schedule& schedule, const std::function<void(const TrainingHistory&)>& observe,
                        TrainingHistory history = {});

  /// All that a run needs, beside its history, to go on from there.
  std::vector<View<float>> state_of(const TrainingHistory& history) const;

 private:
  void take_steps(const Schedule& schedule);
  void end_epoch(const Schedule& schedule, bool validates, bool is_due);

  Backend& backend_;
  const Settings& settings_;
  Buffer<TrainingState> state_;
  RunContext context_;
  Buffer<float> means_, squares_, best_, squared_norm_, step_losses_;
};

}  // namespace metafuse
