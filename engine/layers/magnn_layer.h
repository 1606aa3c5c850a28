#pragma once

#include "engine/layers/instance_encoder.h"
#include "engine/layers/linear.h"
#include "engine/layers/view_mixer.h"
#include "engine/settings.h"

namespace metafuse {

using InstancesByType = std::map<int32_t, std::vector<const DeviceInstances*>>;

/// Dropout, a view of each target type along each of its metapaths, their mix, and a linear layer back to the
/// inputs' width.
class MagnnLayer {
 public:
  /// `inputs` has just the types on the metapaths. Those that come from another layer are `rectified`.
  MagnnLayer(RunContext& run, const std::string& name, const Graph& graph, const Settings& settings,
             const InstancesByType& targets, const std::map<int32_t, Activation>& inputs, bool rectified);

  void forward(Mode mode);
  /// Assigns the inputs' gradients.
  void backward();

  Activation output(int32_t type) const { return targets_.at(type).linear.output(); }
  const ViewMixer& mixer(int32_t type) const { return targets_.at(type).mixer; }
  ViewMixer& mixer(int32_t type) { return targets_.at(type).mixer; }

 private:
  struct Input {
    Activation given;
    DropoutSource dropout;
    ActivationBuffer dropped;
  };

  struct Target {
    ViewMixer mixer;
    Linear linear;
  };

  Backend& backend_;
  bool rectified_;
  std::map<int32_t, Input> inputs_;
  std::vector<InstanceEncoder> encoders_;
  std::map<int32_t, Target> targets_;
};

}  // namespace metafuse
