#pragma once

#include "kernels/math/constants.h"

namespace metafuse {

/// One Adam update, with weight_decay · parameter added to the gradient (math/formulas.inl).
/// The four buffers have one size, a multiple of kRowAlignment.
struct Adam {
  View<float> parameters;
  View<const float> gradients;
  View<float> means, squares;
  float learning_rate = 0, weight_decay = 0;
  const int32_t* epochs_done = nullptr;
  int32_t steps_per_epoch = 1, step_in_epoch = 0;
  /// If given, the gradients' SumSquares: they are first scaled down to a norm of at most `most_norm`.
  const float* squared_norm = nullptr;
  float most_norm = 0;

  MF_HOST_DEVICE AdamRates rates() const {
    AdamRates rates =
        adam_rates(learning_rate, weight_decay, int64_t{*epochs_done} * steps_per_epoch + step_in_epoch);
    if (squared_norm != nullptr && *squared_norm > most_norm * most_norm) {
      rates.gradient_scale = most_norm / sqrtf(*squared_norm);
    }
    return rates;
  }
};

/// The size of x is a multiple of kRowAlignment.
struct SumSquares {
  View<const float> x;
  float* sum = nullptr;
};

}  // namespace metafuse
