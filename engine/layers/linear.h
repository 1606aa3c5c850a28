#pragma once

#include "engine/layers/layer.h"

namespace metafuse {

struct LinearWeights {
  LinearWeights(Parameters& parameters, const std::string& name, int32_t inputs, int32_t width);

  int32_t outputs;
  Parameter weight, bias;
};

/// input · weight + bias
class Linear {
 public:
  Linear(Backend& backend, const LinearWeights& weights, Activation input);
  Linear(RunContext& run, const std::string& name, Activation input, int32_t width)
      : Linear(run.backend, {run.parameters, name, input.value.columns, width}, input) {}

  void forward();
  /// Assigns the input's gradient, if it has one.
  void backward();
  Activation output() const { return output_.view(); }

 private:
  Backend& backend_;
  Activation input_;
  Parameter weight_, bias_;
  ActivationBuffer output_;
};

}  // namespace metafuse
