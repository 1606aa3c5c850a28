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

  void forward();
  void backward();
  Activation output() const { return output_; }

 private:
  Backend& backend_;
  const DeviceFeatures& features_;
  Parameter weight_, bias_;
  ActivationBuffer own_output_;
  Activation output_;
};

}  // namespace metafuse
