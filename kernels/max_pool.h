#pragma once

#include "kernels/edges.h"

namespace metafuse {

inline constexpr int32_t kNoWinner = -1;

/// out[v][c] = the largest ReLU(x[u][c]) over the neighbours u of v; zero if v has none.
/// winners[v][c] is the first u that reaches it, or kNoWinner where it is zero. Its padding is unspecified.
struct MaxPool {
  Csr by_target;
  Matrix<const float> x;
  Matrix<float> out;
  Matrix<int32_t> winners;
};

/// d_x[u][c] = Σ d_out[v][c] over the targets v whose column c was won by u.
struct MaxPoolBackward {
  Csr by_source;
  Matrix<const int32_t> winners;
  Matrix<const float> d_out;
  Matrix<float> d_x;
};

}  // namespace metafuse
