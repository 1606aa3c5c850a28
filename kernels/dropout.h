#pragma once

#include "kernels/math/dropout_mask.h"

namespace metafuse {

/// out[r][c] = x[r][c] · scale where the feature-dropout mask keeps (r, c), and zero elsewhere.
/// It is its own backward pass. x and out may be the same matrix.
struct Dropout {
  Matrix<const float> x;
  DropoutSource dropout;
  Matrix<float> out;
  Write write = Write::assign;
  /// If given, zeros also go wherever this is at most zero. With x as its own gate that is a ReLU, whose
  /// backward pass takes the forward pass's result as its gate.
  Matrix<const float> gate;
};

}  // namespace metafuse
