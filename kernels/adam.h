#pragma once

#include "kernels/view.h"

namespace metafuse {

/// One Adam update, with weight_decay · parameter added to the gradient (math/formulas.inl).
/// The four buffers have one size, a multiple of kRowAlignment.
struct Adam {
  View<float> parameters;
  View<const float> gradients;
  View<float> means, squares;
  float learning_rate = 0, weight_decay = 0;
  const int32_t* steps_done = nullptr;
};

}  // namespace metafuse
