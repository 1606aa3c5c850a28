#include "engine/layers/instance_encoder.h"

#include "kernels/matmul.h"

namespace metafuse {
namespace {

/// A node travels to the target, against the metapath's hops. A hop that is its own reverse would need a
/// rotation that is its own conjugate, so it has none.
std::vector<float> turns_on_the_way(const Metapath& metapath, int64_t relations) {
  std::vector<float> turns(metapath.types.size() * relations);
  for (int64_t hop = 0; hop < std::ssize(metapath.hops); ++hop) {
    const auto [relation, direction] = metapath.hops[hop];
    if (direction == Direction::both) continue;
    for (int64_t place = hop + 1; place < std::ssize(metapath.types); ++place)
      turns[place * relations + relation] += direction == Direction::backward ? 1 : -1;
  }
  return turns;
}

}  // namespace

InstanceEncoder::InstanceEncoder(RunContext& run, const std::string& name, const DeviceInstances& instances,
                                 std::vector<Input> inputs, const Options& options, Activation output)
    : backend_(run.backend),
      instances_(instances),
      inputs_(std::move(inputs)),
      options_(options),
      output_(output),
      width_(inputs_[0].nodes.value.columns),
      dropout_(run.new_dropout(options.dropout)),
      // The authors' code draws a (1, heads, width) tensor, whose fans are these.
      score_weights_(run.parameters.declare(name, options.heads, width_,
                                            Initial::xavier_normal(int64_t{options.heads} * width_, width_))),
      turns_(backend_, std::ssize(inputs_), static_cast<int32_t>(options.angles.shape().first)),
      place_angles_(backend_, std::ssize(inputs_), width_ / 2),
      rotated_(backend_, instances.rows(), width_),
      scores_(backend_, instances.rows(), options.heads) {
  upload(backend_, turns_.view(), turns_on_the_way(instances.metapath(), turns_.view().columns));
}

Rotate InstanceEncoder::rotation(size_t place) const {
  const Matrix<float> nodes = inputs_[place].nodes.value;
  return {nodes, place_angles_.view().value.slice(static_cast<int64_t>(place), 1),
          1 / static_cast<float>(inputs_.size()),
          rotated_.view().value.slice(instances_.first_row(place), nodes.rows)};
}

Matrix<float> InstanceEncoder::by_head(Matrix<float> output) const {
  return {output.data, output.rows * options_.heads, width_};
}

InstanceAttention InstanceEncoder::attention(Mode mode) const {
  return {instances_.plan(), rotated_.view().value, scores_.view().value,
          mode == Mode::training ? dropout_ : DropoutSource(), by_head(output_.value)};
}

void InstanceEncoder::forward(Mode mode) {
  const Stage stage(backend_, "instance attention");
  backend_.run(MatMul{.a = turns_, .b = options_.angles.value(), .out = place_angles_.view().value});
  for (size_t place = 0; place < inputs_.size(); ++place) backend_.run(rotation(place));
  backend_.run(MatMul{.a = rotated_.view().value,
                      .b = score_weights_.value(),
                      .transposed = Transposed::b,
                      .out = scores_.view().value});
  backend_.run(attention(mode));
}

void InstanceEncoder::backward() {
  const Stage stage(backend_, "instance attention backward");
  const Activation rotated = rotated_.view();
  const Matrix<float> d_scores = scores_.view().gradient;
  const Matrix<float> d_place_angles = place_angles_.view().gradient;
  backend_.run(InstanceAttentionBackward{attention(Mode::training), by_head(output_.gradient),
                                         rotated.gradient, d_scores});
  backend_.run(
      MatMul{.a = d_scores, .b = score_weights_.value(), .out = rotated.gradient, .write = Write::add});
  backend_.run(MatMul{
      .a = d_scores, .b = rotated.value, .transposed = Transposed::a, .out = score_weights_.gradient()});
  for (size_t place = 0; place < inputs_.size(); ++place) {
    const auto& [nodes, write] = inputs_[place];
    backend_.run(RotateBackward{rotation(place),
                                rotated.gradient.slice(instances_.first_row(place), nodes.value.rows),
                                nodes.gradient, write, d_place_angles.slice(static_cast<int64_t>(place), 1)});
  }
  backend_.run(MatMul{.a = turns_,
                      .b = d_place_angles,
                      .transposed = Transposed::a,
                      .out = options_.angles.gradient(),
                      .write = options_.angles_gradient});
}

}  // namespace metafuse
