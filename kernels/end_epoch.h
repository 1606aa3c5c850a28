// Early stopping on the device, so that epochs replay back to back with no word from the host.
#pragma once

#include <cmath>

#include "kernels/view.h"

namespace metafuse {

struct EpochLosses {
  float training = 0, validation = 0;
};

enum class TrainingStatus : std::uint8_t { running, out_of_patience, diverged };

struct TrainingState {
  static constexpr int32_t kHistory = 64;  ///< The host looks at least this often.

  int32_t epochs_done = 0;
  int32_t best_epoch = 0;  ///< Counted from 1.
  float best_loss = INFINITY;
  TrainingStatus status = TrainingStatus::running;
  bool improved = false;  ///< Whether the latest EndEpoch found a new best.
  EpochLosses current;
  EpochLosses history[kHistory];  ///< A ring: epoch e, counted from 0, is at e % kHistory.
};

/// Books `state->current`, and copies the parameters to `best` if the validation loss is the lowest yet.
/// Once training has stopped it changes nothing, so epochs that were already queued do no harm.
struct EndEpoch {
  TrainingState* state = nullptr;
  int32_t patience = 0;   ///< Zero never stops.
  bool validated = true;  ///< With no validation, every epoch counts as the best.
  View<const float> parameters;
  View<float> best;
  /// If given, the training loss is the mean of these, one for each of the epoch's steps.
  View<const float> step_losses;
  /// Whether this epoch is one of those between two validations, which changes neither the best nor the
  /// patience.
  bool between_validations = false;

  MF_HOST_DEVICE void advance() const {
    TrainingState& now = *state;
    now.improved = false;
    if (now.status != TrainingStatus::running) return;
    if (!step_losses.empty()) {
      float sum = 0;
      for (int64_t step = 0; step < step_losses.size; ++step) sum += step_losses[step];
      now.current.training = sum / static_cast<float>(step_losses.size);
    }
    now.history[now.epochs_done++ % TrainingState::kHistory] = now.current;
    if (!(fabsf(now.current.training + now.current.validation) < INFINITY)) {
      now.status = TrainingStatus::diverged;
    } else if (between_validations) {
      return;
    } else if (!validated || now.current.validation < now.best_loss) {
      now.improved = true;
      now.best_loss = now.current.validation;
      now.best_epoch = now.epochs_done;
    } else if (patience > 0 && now.epochs_done - now.best_epoch >= patience) {
      now.status = TrainingStatus::out_of_patience;
    }
  }
};

}  // namespace metafuse
