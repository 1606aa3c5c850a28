#include "engine/layers/linear.h"

#include "kernels/matmul.h"

namespace metafuse {

Linear::Linear(RunContext& run, const std::string& name, Activation input, int32_t width)
    : backend_(run.backend),
      input_(input),
      weight_(run.parameters.declare(name + ".weight", input.value.columns, width,
                                     Initial::fan_in(input.value.columns))),
      bias_(run.parameters.declare(name + ".bias", 1, width, Initial::fan_in(input.value.columns))),
      output_(run.backend, input.value.rows, width) {}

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
