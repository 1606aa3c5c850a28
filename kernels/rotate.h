// Rows read as complex numbers: column 2k is a real part, and column 2k + 1 its imaginary part.
#pragma once

#include "kernels/view.h"

namespace metafuse {

/// out[r][k] = scale · x[r][k] · exp(i · angles[k]).
struct Rotate {
  Matrix<const float> x;       ///< Of an even width.
  Matrix<const float> angles;  ///< One row, half as wide.
  float scale = 1;
  Matrix<float> out;
};

/// Follows `forward`, with its `out` unchanged.
struct RotateBackward {
  Rotate forward;
  Matrix<const float> d_out;
  Matrix<float> d_x;
  Write write = Write::assign;  ///< For d_x.
  Matrix<float> d_angles;       ///< Assigned; zero if there are no rows.
};

}  // namespace metafuse
