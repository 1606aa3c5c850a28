// The scalars that formulas.inl takes.
#pragma once

#include <cmath>

#include "kernels/view.h"

namespace metafuse {

inline constexpr float kLeakySlope = 0.2F;
inline constexpr float kAdamBeta1 = 0.9F;
inline constexpr float kAdamBeta2 = 0.999F;
inline constexpr float kAdamEpsilon = 1e-8F;

struct AdamRates {
  float step_size = 0, root_correction = 0, weight_decay = 0, gradient_scale = 1;
};

/// Folds Adam's bias corrections into its rates, after `steps_done` earlier updates.
MF_HOST_DEVICE inline AdamRates adam_rates(float learning_rate, float weight_decay, int64_t steps_done) {
  const auto step = static_cast<float>(steps_done + 1);
  return {learning_rate / -expm1f(step * logf(kAdamBeta1)), 1 / sqrtf(-expm1f(step * logf(kAdamBeta2))),
          weight_decay};
}

}  // namespace metafuse
