#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// out = a · b + bias for a constant sparse a, such as bags of words. An empty row gives the bias.
/// The gradient of b is the same product with a's transpose.
struct SparseMatMul {
  Csr a;  ///< Filled to its capacity.
  View<const float> a_values;
  Matrix<const float> b;
  Matrix<const float> bias;  ///< One row, or empty.
  Matrix<float> out;
};

}  // namespace metafuse
