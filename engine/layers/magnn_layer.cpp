#include "engine/layers/magnn_layer.h"

#include <numbers>
#include <set>

#include "kernels/dropout.h"

namespace metafuse {

MagnnLayer::MagnnLayer(RunContext& run, const std::string& name, const Graph& graph, const Settings& settings,
                       const InstancesByType& targets, const std::map<int32_t, Activation>& inputs,
                       bool rectified)
    : backend_(run.backend), rectified_(rectified) {
  InstanceEncoder::Options options{
      .heads = settings.heads,
      .dropout = static_cast<float>(settings.dropout),
      .angles = run.parameters.declare(name + ".angles", std::ssize(graph.relations), settings.dim / 2,
                                       {Initial::Shape::uniform, std::numbers::pi_v<float>})};
  for (const auto& [type, given] : inputs) {
    inputs_.emplace(
        type, Input{given, run.new_dropout(options.dropout), {backend_, given.value.rows, settings.dim}});
  }
  // In the order of the backward pass, the first to read anything assigns its gradient.
  std::set<int32_t> read;
  for (const auto& [type, metapaths] : targets) {
    const NodeType& nodes = graph.node_types[type];
    ViewMixer mixer(run, name + ".mixer." + nodes.name, static_cast<int32_t>(metapaths.size()), nodes.count,
                    InstanceEncoder::output_width(settings.dim, settings.heads));
    for (int32_t view = 0; const DeviceInstances* instances : metapaths) {
      std::vector<InstanceEncoder::Input> places;
      for (const int32_t on_path : instances->metapath().types)
        places.push_back(
            {inputs_.at(on_path).dropped.view(), read.insert(on_path).second ? Write::assign : Write::add});
      encoders_.emplace_back(run, name + ".attention." + instances->metapath().name, *instances,
                             std::move(places), options, mixer.view(view++));
      options.angles_gradient = Write::add;
    }
    Linear linear(run, name + ".output." + nodes.name, mixer.output(), settings.dim);
    targets_.emplace(type, Target{std::move(mixer), std::move(linear)});
  }
}

void MagnnLayer::forward(Mode mode) {
  for (const auto& [type, input] : inputs_) {
    backend_.run(Dropout{.x = input.given.value,
                         .dropout = mode == Mode::training ? input.dropout : DropoutSource(),
                         .out = input.dropped.view().value,
                         .gate = rectified_ ? input.given.value : Matrix<float>()});
  }
  for (InstanceEncoder& encoder : encoders_) encoder.forward(mode);
  for (auto& [type, target] : targets_) {
    target.mixer.forward(mode);
    target.linear.forward();
  }
}

void MagnnLayer::backward() {
  for (auto& [type, target] : targets_) {
    target.linear.backward();
    target.mixer.backward();
  }
  for (InstanceEncoder& encoder : encoders_) encoder.backward();
  for (const auto& [type, input] : inputs_) {
    backend_.run(Dropout{.x = input.dropped.view().gradient,
                         .dropout = input.dropout,
                         .out = input.given.gradient,
                         .gate = rectified_ ? input.given.value : Matrix<float>()});
  }
}

}  // namespace metafuse
