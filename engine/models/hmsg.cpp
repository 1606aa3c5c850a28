// HMSG (Cai et al.): project each node type, aggregate over each metapath's subgraph, and mix the metapaths.
// HAN (Wang et al.) is the same on the metapaths that return to their type, each with a projection of its
// own.
#include <ranges>
#include <set>

#include "engine/layers/diffusion.h"
#include "engine/layers/neighbour_attention.h"
#include "engine/layers/neighbour_pooling.h"
#include "engine/layers/projection.h"
#include "engine/layers/shared_rows.h"
#include "engine/layers/view_mixer.h"
#include "engine/models/chosen_metapaths.h"
#include "engine/models/restored.h"
#include "engine/models/supplied_features.h"

namespace metafuse {
namespace {

using SubgraphsByType = std::map<int32_t, std::vector<const Subgraph*>>;

/// A type that no features reach would get the same embedding for all its nodes. DeepWalk then supplies its
/// sources with features, as in the paper.
void ensure_features(const ModelRequest& request, const SubgraphsByType& chosen) {
  const std::vector<NodeType>& types = request.graph.host().node_types;
  const auto has_features = [&](int32_t type) { return has_own_features(request, type); };
  std::set<int32_t> lacking;
  for (const auto& [type, subgraphs] : chosen) {
    std::set<int32_t> sources;
    for (const Subgraph* subgraph : subgraphs) sources.insert(subgraph->metapath.source());
    if (has_features(type) && request.settings.diffusion > 0) continue;
    if (has_features(type) && !sources.contains(type)) {
      request.warn(fmt::format("no metapath returns to {}, so its nodes do not see their own features",
                               types[type].name));
    }
    if (std::ranges::any_of(sources, has_features)) continue;
    request.warn(fmt::format("no metapath from {} ends at a type with features, so DeepWalk supplies them",
                             types[type].name));
    lacking.merge(sources);
  }
  supply_features(request, lacking);
}

class Hmsg final : public Model {
 public:
  Hmsg(const ModelRequest& request, const SubgraphsByType& chosen)
      : attention_(request.run, request.settings.heads, static_cast<float>(request.settings.dropout)),
        input_dropout_(static_cast<float>(request.settings.input_dropout)),
        has_own_rows_(request.run.ranks.count() > 1 && request.settings.predicts == Predicts::nodes) {
    const Settings& settings = request.settings;
    std::vector<Neighbourhood> attended;
    std::vector<Neighbourhood> pooled;
    for (const auto& [type, subgraphs] : chosen) {
      const NodeType& nodes = request.graph.host().node_types[type];
      const auto views = static_cast<int32_t>(subgraphs.size());
      std::vector<DiffusedView> diffused = diffused_views_of(request.graph, settings, type, subgraphs);
      ViewMixer mixer(request.run, "mixer." + nodes.name, views + static_cast<int32_t>(diffused.size()),
                      subgraphs.front()->share, settings.dim);
      for (int32_t view = 0; view < views; ++view) {
        const int32_t source = subgraphs[view]->metapath.source();
        (source == type || settings.aggregator == "attention" ? attended : pooled)
            .push_back({subgraphs[view], projected(request, subgraphs[view]->metapath), mixer.view(view)});
      }
      JoinedRows output(request.run, subgraphs.front()->share, mixer.output());
      targets_.emplace(type, Target{subgraphs, std::move(diffused), std::move(mixer), std::move(output)});
    }

    // In the order of the backward pass, the first subgraph to read a projection assigns its gradient.
    std::map<const float*, int32_t> readers;
    const auto in_turn = [&](Neighbourhood neighbourhood) {
      if (readers[neighbourhood.sources.value.data]++ > 0) neighbourhood.source_gradient = Write::add;
      return neighbourhood;
    };
    for (const Neighbourhood& neighbourhood : attended) attention_.add(in_turn(neighbourhood));
    const auto kind =
        settings.aggregator == "mean" ? NeighbourPooling::Kind::mean : NeighbourPooling::Kind::maximum;
    for (const Neighbourhood& neighbourhood : pooled) {
      poolings_.emplace_back(request.run, in_turn(neighbourhood), kind, static_cast<float>(settings.dropout));
    }
    for (auto& [type, target] : targets_) {
      if (target.diffused.empty()) continue;
      std::vector<Activation> outputs(target.diffused.size());
      for (auto view = static_cast<int32_t>(target.subgraphs.size()); Activation& output : outputs)
        output =
            target.diffused_rows.emplace_back(request.run.backend, target.share(), target.mixer.view(view++))
                .all();
      const Activation input = projected(request, {.types = {type}});
      target.diffusion = std::make_unique<Diffusion>(request.run, request.graph.host(), target.diffused,
                                                     input, outputs, static_cast<float>(settings.dropout));
      target.diffusion_gradient = in_turn({.sources = input}).source_gradient;
    }
  }

  /// The diffused views' shares are in the order of metapath_shares.
  void freeze_shares(std::map<int32_t, std::vector<float>> shares, std::span<const float> of_diffused) {
    for (auto& [type, target] : targets_) {
      if (of_diffused.size() < target.diffused.size())
        throw InputError("the model lacks the weights of its diffused views; train it again");
      shares[type].append_range(of_diffused.first(target.diffused.size()));
      of_diffused = of_diffused.subspan(target.diffused.size());
      target.mixer.freeze(shares[type]);
    }
  }

  void refresh() override {
    if (input_dropout_ == 0) project(Mode::evaluation);
  }

  void forward(Mode mode) override {
    if (input_dropout_ > 0) project(mode);
    attention_.forward(mode);
    for (NeighbourPooling& pooling : poolings_) pooling.forward(mode);
    for (auto& [type, target] : targets_) {
      if (target.diffusion) target.diffusion->forward(mode);
      for (const CutRows& rows : target.diffused_rows) rows.forward();
      target.mixer.forward(mode);
      if (!has_own_rows_) target.output.forward();
    }
  }

  void backward() override {
    for (auto& [type, target] : targets_) {
      if (!has_own_rows_) target.output.backward();
      target.mixer.backward();
      for (const CutRows& rows : target.diffused_rows) rows.backward();
    }
    attention_.backward();
    for (NeighbourPooling& pooling : poolings_) pooling.backward();
    for (auto& [type, target] : targets_) {
      if (target.diffusion) target.diffusion->backward(target.diffusion_gradient);
    }
    for (auto& [name, projection] : projections_) projection.backward();
  }

  Activation embeddings(int32_t type) const override {
    return has_own_rows_ ? targets_.at(type).mixer.output() : targets_.at(type).output.all();
  }

  std::vector<int32_t> embedded_nodes(int32_t type) const override {
    if (!has_own_rows_) return {};
    const RowShare& share = targets_.at(type).share();
    return std::views::iota(share.first(), share.first() + share.count()) | std::ranges::to<std::vector>();
  }

  bool has_own_rows() const override { return has_own_rows_; }

  void end_together() override {
    for (const auto& [type, target] : targets_) target.output.forward();
  }

  Matrix<const float> all_embeddings(int32_t type) override { return targets_.at(type).output.all().value; }

  std::vector<MetapathShare> metapath_shares() const override {
    std::vector<MetapathShare> all;
    for (const auto& [type, target] : targets_) {
      const std::vector<float> shares = target.mixer.shares();
      auto share = shares.begin();
      for (const Subgraph* subgraph : target.subgraphs) all.push_back({subgraph->metapath.name, *share++});
      for (const DiffusedView& view : target.diffused) all.push_back({view.name, *share++, true});
    }
    return all;
  }

 private:
  struct Target {
    std::vector<const Subgraph*> subgraphs;
    std::vector<DiffusedView> diffused;
    ViewMixer mixer;
    JoinedRows output;
    std::unique_ptr<Diffusion> diffusion;
    std::vector<CutRows> diffused_rows;
    Write diffusion_gradient = Write::assign;

    const RowShare& share() const { return subgraphs.front()->share; }
  };

  void project(Mode mode) {
    for (auto& [name, projection] : projections_) projection.forward(mode);
  }

  Activation projected(const ModelRequest& request, const Metapath& metapath) {
    const std::string name = projection_name(request.graph.host(), request.settings, metapath);
    const auto [found, is_new] = projections_.try_emplace(
        name, request.run, name, request.graph.features(metapath.source()), request.settings.dim);
    if (is_new && input_dropout_ > 0) found->second.drop_weights(request.run, input_dropout_);
    return found->second.output();
  }

  std::map<std::string, Projection> projections_;
  NeighbourAttention attention_;
  float input_dropout_;
  bool has_own_rows_;  ///< Labels need no other rank's.
  std::vector<NeighbourPooling> poolings_;
  std::map<int32_t, Target> targets_;
};

}  // namespace

std::vector<DiffusedView> diffused_views_of(const DeviceGraph& graph, const Settings& settings, int32_t type,
                                            const std::vector<const Subgraph*>& subgraphs) {
  const NodeType& nodes = graph.host().node_types[type];
  if (settings.diffusion == 0 || (columns_of(nodes.features) == 0 && !graph.learnt_features().contains(type)))
    return {};
  std::vector<Metapath> returning;
  for (const Subgraph* subgraph : subgraphs) {
    if (subgraph->metapath.source() == type) returning.push_back(subgraph->metapath);
  }
  return diffused_views(nodes.name, returning, settings.diffusion);
}

std::string projection_name(const Graph& graph, const Settings& settings, const Metapath& metapath) {
  return "projection." + (settings.model == "han" ? metapath.name : graph.node_types[metapath.source()].name);
}

std::unique_ptr<Model> make_hmsg(const ModelRequest& request) {
  const Settings& settings = request.settings;
  check_heads(settings);
  SubgraphsByType chosen;
  for (const int32_t type : request.types)
    chosen[type] = chosen_subgraphs(request, type, settings.aggregator == "none" || settings.model == "han");
  ensure_features(request, chosen);
  return std::make_unique<Hmsg>(request, chosen);
}

std::unique_ptr<Model> restore_hmsg(const ModelRequest& request,
                                    const std::vector<MetapathShare>& metapaths) {
  const Graph& graph = request.graph.host();
  SubgraphsByType chosen;
  std::map<int32_t, std::vector<float>> shares;
  std::vector<float> of_diffused;
  for (const auto& [spelling, share, is_diffused] : metapaths) {
    if (is_diffused) {
      of_diffused.push_back(share);
      continue;
    }
    const Metapath metapath = parse_metapath(graph, spelling);
    chosen[metapath.target()].push_back(&request.graph.subgraph(metapath));
    shares[metapath.target()].push_back(share);
  }
  for (const int32_t type : request.types) {
    if (!chosen.contains(type))
      throw InputError("the model has no metapath for {}; train it again", graph.node_types[type].name);
  }
  auto model = std::make_unique<Hmsg>(request, chosen);
  model->freeze_shares(std::move(shares), of_diffused);
  return model;
}

}  // namespace metafuse
