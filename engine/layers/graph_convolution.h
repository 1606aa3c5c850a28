#pragma once

#include "engine/layers/neighbourhood.h"

namespace metafuse {

/// GCN's sum: out[v] = Σ Dropout(x)[u] / √(in-degree of v · out-degree of u), and then perhaps a ReLU.
class GraphConvolution {
 public:
  /// Every node has an edge in each direction.
  GraphConvolution(RunContext& run, const Neighbourhood& neighbourhood, float dropout, bool rectified);

  void forward(Mode mode);
  /// Overwrites the output's gradient, if there is a ReLU.
  void backward();

 private:
  Backend& backend_;
  Neighbourhood neighbourhood_;
  DropoutSource dropout_;
  bool rectified_;
  MatrixBuffer<float> dropped_;  ///< And then its gradient.
  Buffer<float> target_scales_, source_scales_;
};

}  // namespace metafuse
