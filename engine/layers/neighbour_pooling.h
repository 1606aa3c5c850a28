#pragma once

#include <optional>

#include "engine/layers/linear.h"
#include "engine/layers/neighbourhood.h"

namespace metafuse {

/// The aggregators without attention. With x the sources after dropout, a target gets the mean of its
/// neighbours' x, or the element-wise maximum of their ReLU(x · weight + bias); zeros if it has none.
class NeighbourPooling {
 public:
  enum class Kind : std::uint8_t { mean, maximum };

  NeighbourPooling(RunContext& run, const Neighbourhood& neighbourhood, Kind kind, float dropout);

  void forward(Mode mode);
  void backward();

 private:
  Backend& backend_;
  Neighbourhood neighbourhood_;
  DropoutSource dropout_;
  ActivationBuffer dropped_;
  Buffer<float> inverse_degrees_;  ///< For the mean.
  std::optional<Linear> linear_;   ///< For the maximum, with `winners_`.
  MatrixBuffer<int32_t> winners_;
};

}  // namespace metafuse
