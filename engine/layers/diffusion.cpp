#include "engine/layers/diffusion.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "kernels/aggregate.h"
#include "kernels/dropout.h"

namespace metafuse {

std::vector<DiffusedView> diffused_views(const std::string& type_name, const std::vector<Metapath>& metapaths,
                                         int32_t steps) {
  std::vector<DiffusedView> views{{type_name + " (itself)"}};
  for (const Metapath& metapath : metapaths) {
    for (int32_t taken = 1; taken <= steps; ++taken)
      views.push_back({fmt::format("{} (mean x{})", metapath.name, taken), {metapath}, taken});
  }
  if (metapaths.size() > 1 && steps > 1)
    views.push_back({fmt::format("{} (mixed x{})", type_name, steps), metapaths, steps});
  return views;
}

Diffusion::Diffusion(RunContext& run, const Graph& graph, const std::vector<DiffusedView>& views,
                     Activation input, const std::vector<Activation>& outputs, float dropout)
    : backend_(run.backend), input_(input), own_(outputs.front()), dropout_(run.new_dropout(dropout)) {
  for (size_t index = 1; index < views.size(); ++index) {
    const DiffusedView& view = views[index];
    // A metapath's views come in the order of their steps, so each goes on from the last.
    const bool goes_on = view.metapaths.size() == 1 && view.steps > 1;
    Activation in = goes_on ? outputs[index - 1] : own_;
    for (int32_t left = goes_on ? 1 : view.steps; left > 0; --left) {
      const Activation out = left == 1 ? outputs[index] : new_rows(input.value.rows);
      add_steps(graph, view.metapaths, std::exchange(in, out), out);
    }
  }
  // A view's gradient is there already. That of any other rows is assigned by the last step to read them.
  std::set<const float*> assigned;
  for (const Activation& output : outputs) assigned.insert(output.value.data);
  for (Step& step : steps_ | std::views::reverse) {
    if (assigned.insert(step.in.value.data).second) step.gradient_write = Write::assign;
  }
}

Activation Diffusion::new_rows(int64_t rows) {
  return between_.emplace_back(backend_, rows, input_.value.columns).view();
}

void Diffusion::add_steps(const Graph& graph, const std::vector<Metapath>& metapaths, Activation in,
                          Activation out) {
  for (const Metapath& metapath : metapaths) {
    Activation from = in;
    // The target is the metapath's first type, so rows travel from its last hop to its first.
    for (auto index = std::ssize(metapath.hops) - 1; index >= 0; --index) {
      const auto [found, is_new] = hops_.try_emplace(metapath.hops[index]);
      HopMean& hop = found->second;
      if (is_new) {
        hop.forward = {backend_, adjacency(graph, metapath.hops[index])};
        hop.backward = hop.forward.transposed(backend_);
      }
      std::vector<float> scales = download(backend_, hop.forward.inverse_degrees(backend_).view());
      for (float& scale : scales) scale /= index == 0 ? static_cast<float>(metapaths.size()) : 1;
      const Activation to = index == 0 ? out : new_rows(hop.forward.view().rows);
      const Write write = index == 0 && &metapath != &metapaths.front() ? Write::add : Write::assign;
      steps_.push_back({&hop, {backend_, scales}, std::exchange(from, to), to, write});
    }
  }
}

void Diffusion::forward(Mode mode) {
  const Stage stage(backend_, "diffusion");
  backend_.run(Dropout{input_.value, mode == Mode::training ? dropout_ : DropoutSource(), own_.value});
  for (const Step& step : steps_) {
    backend_.run(Aggregate{.edges = step.hop->forward.view(),
                           .x = step.in.value,
                           .row_scale = step.scales,
                           .out = step.out.value,
                           .write = step.write});
  }
}

void Diffusion::backward(Write input_gradient) {
  const Stage stage(backend_, "diffusion backward");
  for (const Step& step : steps_ | std::views::reverse) {
    backend_.run(Aggregate{.edges = step.hop->backward.view(),
                           .x = step.out.gradient,
                           .neighbour_scale = step.scales,
                           .out = step.in.gradient,
                           .write = step.gradient_write});
  }
  backend_.run(Dropout{own_.gradient, dropout_, input_.gradient, input_gradient});
}

}  // namespace metafuse
