#pragma once

#include "engine/graph/device_instances.h"
#include "engine/layers/layer.h"
#include "kernels/rotate.h"

namespace metafuse {

/// MAGNN's view of a type along one metapath: it encodes each instance by rotations, and attends over them
/// (kernels/instance_attention.h).
class InstanceEncoder {
 public:
  /// The rows of the nodes at one place on the metapath.
  struct Input {
    Activation nodes;
    Write gradient = Write::assign;  ///< Several places may read the same nodes.
  };

  struct Options {
    int32_t heads = 1;
    float dropout = 0;
    Parameter angles;  ///< A row for each relation, which encoders share.
    Write angles_gradient = Write::assign;
  };

  /// The heads lie side by side, each padded as a row is.
  static int32_t output_width(int32_t width, int32_t heads) {
    return static_cast<int32_t>(heads * padded(width));
  }

  InstanceEncoder(RunContext& run, const std::string& name, const DeviceInstances& instances,
                  std::vector<Input> inputs, const Options& options, Activation output);

  void forward(Mode mode);
  /// Writes the inputs' gradients in their order.
  void backward();

 private:
  Rotate rotation(size_t place) const;
  InstanceAttention attention(Mode mode) const;
  /// With a row for each node and head.
  Matrix<float> by_head(Matrix<float> output) const;

  Backend& backend_;
  const DeviceInstances& instances_;
  std::vector<Input> inputs_;
  Options options_;
  Activation output_;
  int32_t width_;
  DropoutSource dropout_;
  Parameter score_weights_;
  MatrixBuffer<float> turns_;  ///< How often each relation turns a node at each place, its reverse being -1.
  ActivationBuffer place_angles_, rotated_, scores_;
};

}  // namespace metafuse
