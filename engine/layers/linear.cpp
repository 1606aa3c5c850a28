#include "engine/layers/linear.h"

#include "kernels/matmul.h"

namespace metafuse {

LinearWeights::LinearWeights(Parameters& parameters, const std::string& name, int32_t inputs, int32_t width)
    : outputs(width),
      weight(parameters.declare(name + ".weight", inputs, width, Initial::fan_in(inputs))),
      bias(parameters.declare(name + ".bias", 1, width, Initial::fan_in(inputs))) {}

Linear::Linear(Backend& backend, const LinearWeights& weights, Activation input)
    : backend_(backend),
      input_(input),
      weight_(weights.weight),
      bias_(weights.bias),
      output_(backend, input.value.rows, weights.outputs) {}

void Linear::forward() {
  backend_.run(MatMul{.a = input_.value, .b = weight_.value(), .bias = bias_.value(), .out = output().value});
}

void Linear::backward() {
  const Matrix<float> d_output = output().gradient;
  backend_.run(
      MatMul{.a = input_.value, .b = d_output, .transposed = Transposed::a, .out = weight_.gradient()});
  backend_.run(SumRows{d_output, bias_.gradient()});
  if (input_.gradient.empty()) return;
  backend_.run(
      MatMul{.a = d_output, .b = weight_.value(), .transposed = Transposed::b, .out = input_.gradient});
}

}  // namespace metafuse
