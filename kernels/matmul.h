#pragma once

#include "kernels/view.h"

namespace metafuse {

enum class Transposed : std::uint8_t { none, a, b };

/// out = a · b + bias, with at most one factor transposed. An inner size of zero leaves the bias.
struct MatMul {
  Matrix<const float> a, b;
  Transposed transposed = Transposed::none;
  Matrix<const float> bias;  ///< One row, or empty.
  Matrix<float> out;
  Write write = Write::assign;
  /// A hint for sampled steps, where there is no bias: the rows of `a` from this one on are zero.
  const int32_t* live_rows = nullptr;
};

/// out, one row, is the sum of the rows of x; zero if there are none. The gradient of a bias.
struct SumRows {
  Matrix<const float> x;
  Matrix<float> out;
};

}  // namespace metafuse
