// The activations of attention, with the errors that they may carry.
#pragma once

#include <cfloat>

#include "tests/reference/table.h"

namespace metafuse::reference {

/// Within rounding of the kink either slope is right, which a huge magnitude allows for.
inline Real leaky_slope(Real score, double below_zero) {
  const double slope = score.value > 0 ? 1 : below_zero;
  const bool undecided =
      score.magnitude > 0 && std::abs(score.value) < 4 * FLT_EPSILON * (1 + score.magnitude);
  return {slope, undecided ? 1 / FLT_EPSILON : slope};
}

/// Below zero, ELU is computed as a difference from one and its slope from that, so errors are absolute.
inline Real elu(Real x) { return {x.value > 0 ? x.value : std::expm1(x.value), 1 + x.magnitude}; }
inline Real elu_slope(Real x) { return {x.value > 0 ? 1 : std::exp(x.value), 1 + x.magnitude}; }

}  // namespace metafuse::reference
