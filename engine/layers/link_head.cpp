#include "engine/layers/link_head.h"

#include "kernels/matmul.h"

namespace metafuse {

LinkHead::LinkHead(RunContext& run, const std::string& relation, Activation from, Activation to)
    : backend_(run.backend) {
  const int32_t width = from.value.columns;
  weight_ = run.parameters.declare("decoder." + relation, width, width, Initial::glorot(width, width));
  ends_.push_back({from, {backend_, from.value.rows, width}});
  if (to.value.data != from.value.data) ends_.push_back({to, {backend_, to.value.rows, width}});
}

void LinkHead::forward() {
  for (const End& end : ends_)
    backend_.run(MatMul{.a = end.input.value, .b = weight_.value(), .out = end.output.view().value});
}

void LinkHead::backward(std::set<const float*>& assigned) {
  for (const End& end : ends_) {
    const Matrix<float> d_output = end.output.view().gradient;
    backend_.run(MatMul{.a = end.input.value,
                        .b = d_output,
                        .transposed = Transposed::a,
                        .out = weight_.gradient(),
                        .write = &end == ends_.data() ? Write::assign : Write::add});
    if (end.input.gradient.empty()) continue;
    backend_.run(
        MatMul{.a = d_output,
               .b = weight_.value(),
               .transposed = Transposed::b,
               .out = end.input.gradient,
               .write = assigned.insert(end.input.gradient.data).second ? Write::assign : Write::add});
  }
}

}  // namespace metafuse
