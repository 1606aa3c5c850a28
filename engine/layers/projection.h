#pragma once

#include "engine/graph/device_features.h"
#include "engine/layers/layer.h"

namespace metafuse {

/// features · weight + bias. Every node of a type with no features gets the bias.
class Projection {
 public:
  Projection(RunContext& run, const std::string& name, const DeviceFeatures& features, int32_t width);

  /// Writes into rows that outlive it.
  Projection(RunContext& run, const std::string& name, const DeviceFeatures& features, Activation output);

  /// From now on, a training pass drops this share of the weights; less of them where the features are few.
  void drop_weights(RunContext& run, float rate);

  void forward(Mode mode = Mode::evaluation);
  void backward();
  Activation output() const { return output_; }

 private:
  Backend& backend_;
  const DeviceFeatures& features_;
  Parameter weight_, bias_;
  DropoutSource dropout_;
  MatrixBuffer<float> dropped_;
  ActivationBuffer own_output_;
  Activation output_;
};

}  // namespace metafuse
