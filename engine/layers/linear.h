#pragma once

#include "engine/layers/layer.h"

namespace metafuse {

/// input · weight + bias
class Linear {
 public:
  Linear(RunContext& run, const std::string& name, Activation input, int32_t width);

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
