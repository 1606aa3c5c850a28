// What every layer, model and task is built from.
#pragma once

#include <map>

#include "engine/layers/parameters.h"
#include "engine/ranks.h"
#include "kernels/math/dropout_mask.h"

namespace metafuse {

enum class Mode : std::uint8_t { training, evaluation };

/// The things that belong to one run on one seed. It outlives what is built from it.
class RunContext {
 public:
  /// `step` counts finished epochs, on the device.
  RunContext(Backend& backend_to_use, uint64_t run_seed, const int32_t* step, Ranks run_ranks = {})
      : backend(backend_to_use),
        ranks(std::move(run_ranks)),
        parameters(backend_to_use),
        seed(run_seed),
        step_(step) {}

  /// Masks that no other layer shares.
  DropoutSource new_dropout(float rate) { return {rate, {seed, dropouts_++}, step_}; }
  const int32_t* step() const { return step_; }

  Backend& backend;
  const Ranks ranks;
  Parameters parameters;
  const uint64_t seed;
  /// For each parameter whose rows belong to particular nodes, a key for each row, with the node in its low
  /// 32 bits. They are saved with the weights. A layer that finds its own already here takes them as they
  /// are. Any other count that a layer takes from the training graph is kept here too, as a list of one.
  std::map<std::string, std::vector<int64_t>> row_keys;

 private:
  const int32_t* step_;
  uint32_t dropouts_ = 0;
};

/// A matrix that a layer computes, and the loss's gradient with respect to it.
struct Activation {
  Matrix<float> value, gradient;

  Activation slice(int64_t first, int64_t rows) const {
    return {value.slice(first, rows), gradient.slice(first, rows)};
  }
};

class ActivationBuffer {
 public:
  ActivationBuffer() = default;
  ActivationBuffer(Backend& backend, int64_t rows, int32_t columns)
      : value_(backend, rows, columns), gradient_(backend, rows, columns) {}

  Activation view() const { return {value_, gradient_}; }

 private:
  MatrixBuffer<float> value_, gradient_;
};

}  // namespace metafuse
