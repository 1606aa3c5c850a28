#pragma once

#include "engine/layers/neighbourhood.h"
#include "kernels/attention.h"

namespace metafuse {

/// Multi-head attention over the neighbours in several subgraphs at once (kernels/attention.h).
class NeighbourAttention {
 public:
  NeighbourAttention(RunContext& run, int32_t heads, float dropout)
      : run_(run), heads_(heads), dropout_(dropout) {}

  /// The parameters take the metapath's name, unless they are given one.
  void add(const Neighbourhood& neighbourhood, const std::string& name = {});
  void forward(Mode mode);
  /// Writes the sources' gradients in the order of the calls to add.
  void backward();

 private:
  struct Owned {
    Parameter a_source, a_target;
    Buffer<float> state;
  };

  RunContext& run_;
  int32_t heads_;
  float dropout_;
  std::vector<Owned> owned_;
  std::vector<AttentionSubgraph> subgraphs_;
};

}  // namespace metafuse
