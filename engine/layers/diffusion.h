// Views of a node type that need no subgraph: its own rows, and those rows spread along metapaths. One step
// along a metapath takes the mean over each hop's neighbours in turn, so it costs only the relations' edges.
#pragma once

#include <deque>

#include "engine/graph/device_csr.h"
#include "engine/graph/metapath.h"
#include "engine/layers/layer.h"

namespace metafuse {

/// The mean of the results of `steps` steps, each along any of some metapaths. With none it is the node
/// itself.
struct DiffusedView {
  std::string name;
  std::vector<Metapath> metapaths;
  int32_t steps = 0;
};

/// The node itself, each metapath taken up to `steps` times and, if there are several, all of them mixed.
std::vector<DiffusedView> diffused_views(const std::string& type_name, const std::vector<Metapath>& metapaths,
                                         int32_t steps);

class Diffusion {
 public:
  /// `outputs` has the rows for each of the views, which are as diffused_views lists them.
  Diffusion(RunContext& run, const Graph& graph, const std::vector<DiffusedView>& views, Activation input,
            const std::vector<Activation>& outputs, float dropout);

  void forward(Mode mode);
  /// Overwrites the views' gradients.
  void backward(Write input_gradient);

 private:
  struct HopMean {
    DeviceCsr forward, backward;
  };

  struct Step {
    const HopMean* hop;
    Buffer<float> scales;
    Activation in, out;
    Write write;
    Write gradient_write = Write::add;
  };

  void add_steps(const Graph& graph, const std::vector<Metapath>& metapaths, Activation in, Activation out);
  Activation new_rows(int64_t rows);

  Backend& backend_;
  Activation input_, own_;
  DropoutSource dropout_;
  std::map<Hop, HopMean> hops_;
  std::deque<ActivationBuffer> between_;
  std::vector<Step> steps_;
};

}  // namespace metafuse
