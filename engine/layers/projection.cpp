#include "engine/layers/projection.h"

#include "kernels/matmul.h"

namespace metafuse {

Projection::Projection(RunContext& run, const std::string& name, const DeviceFeatures& features,
                       int32_t width)
    : backend_(run.backend),
      features_(features),
      weight_(run.parameters.declare(name + ".weight", features.columns(), width,
                                     Initial::xavier_normal(features.columns(), width))),
      bias_(run.parameters.declare(name + ".bias", 1, width, {})),
      output_(run.backend, features.nodes(), width) {}

void Projection::forward() {
  const Stage stage(backend_, "projection");
  features_.multiply(weight_.value(), bias_.value(), output().value);
}

void Projection::backward() {
  const Stage stage(backend_, "projection backward");
  features_.multiply_transposed(output().gradient, weight_.gradient());
  backend_.run(SumRows{output().gradient, bias_.gradient()});
}

}  // namespace metafuse
