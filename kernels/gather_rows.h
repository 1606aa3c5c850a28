#pragma once

#include "kernels/view.h"

namespace metafuse {

inline constexpr int32_t kNoRow = -1;

/// out[k] = x[rows[k]], or zeros where that is kNoRow. If no row is taken twice, the backward pass is the
/// same with the inverse list.
struct GatherRows {
  Matrix<const float> x;
  View<const int32_t> rows;
  Matrix<float> out;
};

}  // namespace metafuse
