#include "engine/layers/projection.h"

#include "kernels/dropout.h"
#include "kernels/matmul.h"

namespace metafuse {

Projection::Projection(RunContext& run, const std::string& name, const DeviceFeatures& features,
                       Activation output)
    : backend_(run.backend),
      features_(features),
      weight_(run.parameters.declare(name + ".weight", features.columns(), output.value.columns,
                                     Initial::xavier_normal(features.columns(), output.value.columns))),
      bias_(run.parameters.declare(name + ".bias", 1, output.value.columns, {})),
      output_(output) {}

Projection::Projection(RunContext& run, const std::string& name, const DeviceFeatures& features,
                       int32_t width)
    : Projection(run, name, features, Activation{{nullptr, 0, width}}) {
  own_output_ = {backend_, features.nodes(), width};
  output_ = own_output_.view();
}

void Projection::drop_weights(RunContext& run, float rate) {
  // All nodes see one mask, whose noise averages out only over many columns.
  constexpr float kManyColumns = 256;
  dropout_ = run.new_dropout(rate * std::min(1.0F, static_cast<float>(features_.columns()) / kManyColumns));
  dropped_ = {backend_, features_.columns(), output_.value.columns};
}

void Projection::forward(Mode mode) {
  const Stage stage(backend_, "projection");
  const bool drops = mode == Mode::training && !dropped_.view().empty();
  if (drops) backend_.run(Dropout{weight_.value(), dropout_, dropped_});
  features_.multiply(drops ? dropped_ : weight_.value(), bias_.value(), output().value);
}

void Projection::backward() {
  const Stage stage(backend_, "projection backward");
  features_.multiply_transposed(output().gradient, weight_.gradient());
  if (!dropped_.view().empty()) backend_.run(Dropout{weight_.gradient(), dropout_, weight_.gradient()});
  backend_.run(SumRows{output().gradient, bias_.gradient()});
}

}  // namespace metafuse
