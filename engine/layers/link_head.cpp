#include "engine/layers/link_head.h"

#include "kernels/matmul.h"

namespace metafuse {

LinkHead::LinkHead(RunContext& run, const std::string& relation, Activation from, Activation to,
                   bool starts_as_identity)
    : backend_(run.backend) {
  const int32_t width = from.value.columns;
  weight_ = run.parameters.declare("decoder." + relation, width, width,
                                   starts_as_identity ? Initial::identity() : Initial::glorot(width, width));
  add_ends(from, to);
}

LinkHead::LinkHead(const LinkHead& whole, int32_t first_column, Activation from, Activation to)
    : backend_(whole.backend_), weight_(whole.weight_), first_column_(first_column) {
  add_ends(from, to);
}

void LinkHead::add_ends(Activation from, Activation to) {
  const int32_t width = weight_.shape().second;
  ends_.push_back({from, {backend_, from.value.rows, width}});
  if (to.value.data != from.value.data) ends_.push_back({to, {backend_, to.value.rows, width}});
}

Activation LinkHead::weight() const {
  return Activation{weight_.value(), weight_.gradient()}.slice(first_column_,
                                                               ends_.front().input.value.columns);
}

void LinkHead::forward() {
  for (const End& end : ends_)
    backend_.run(MatMul{.a = end.input.value, .b = weight().value, .out = end.output.view().value});
}

void LinkHead::backward(std::set<const float*>& assigned, Write write) {
  for (const End& end : ends_) {
    const Matrix<float> d_output = end.output.view().gradient;
    backend_.run(MatMul{.a = end.input.value,
                        .b = d_output,
                        .transposed = Transposed::a,
                        .out = weight().gradient,
                        .write = &end == ends_.data() ? write : Write::add});
    if (end.input.gradient.empty()) continue;
    backend_.run(
        MatMul{.a = d_output,
               .b = weight().value,
               .transposed = Transposed::b,
               .out = end.input.gradient,
               .write = assigned.insert(end.input.gradient.data).second ? Write::assign : Write::add});
  }
}

}  // namespace metafuse
