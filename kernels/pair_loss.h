#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// loss = scale · Σ softplus(−sign · ⟨left[u], right[v]⟩) over the pairs (u, v): the logistic loss of pairs
/// that are all links (sign 1) or all not (sign −1). Zero if there are none. Nothing is stored per pair:
/// each side's gradient is one sweep, which scores the pairs as it goes.
struct PairLoss {
  /// Its targets are all the rows of `left` and its sources those of `right`. A list may be in any order and
  /// hold repeats. With no gradient wanted, by_source is not read.
  EdgePlan pairs;
  Matrix<const float> left, right;
  float sign = 1, scale = 1;
  float* loss = nullptr;
  /// Both empty when no gradient is wanted. They may be one matrix, which then takes both terms.
  Matrix<float> d_left, d_right;
  Write write = Write::assign;  ///< For the loss and the gradients alike.

  MF_HOST_DEVICE Write right_write() const { return d_right.data == d_left.data ? Write::add : write; }
};

}  // namespace metafuse
