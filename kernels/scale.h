#pragma once

#include "kernels/view.h"

namespace metafuse {

/// values[i] *= factor.
struct Scale {
  View<float> values;
  float factor = 1;
};

}  // namespace metafuse
