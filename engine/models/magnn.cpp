// MAGNN (Fu et al.): project each node type, attend over each metapath's instances, and mix the metapaths.
#include <ranges>
#include <set>

#include "engine/byte_size.h"
#include "engine/io/messages.h"
#include "engine/layers/magnn_layer.h"
#include "engine/layers/projection.h"
#include "engine/models/chosen_metapaths.h"
#include "engine/models/restored.h"
#include "engine/models/supplied_features.h"

namespace metafuse {
namespace {

using MetapathsByType = std::map<int32_t, std::vector<Metapath>>;

/// Follows a metapath's name, where its weight is not the last layer's.
std::string earlier_layer_mark(size_t layer) { return fmt::format(" (layer {})", layer + 1); }

std::set<int32_t> types_on(const std::vector<Metapath>& metapaths) {
  return metapaths | std::views::transform(&Metapath::types) | std::views::join | std::ranges::to<std::set>();
}

/// For an earlier layer, which embeds every type that a later one reads. A type with no metapaths of its own
/// goes round those that pass through it, as actor-movie-actor goes round movie-actor-movie.
MetapathsByType for_every_type(const Graph& graph, const MetapathsByType& last) {
  MetapathsByType all = last;
  for (const Metapath& metapath : last | std::views::values | std::views::join) {
    std::vector<Hop> hops = metapath.hops;
    for (const int32_t type : metapath.types | std::views::drop(1)) {
      std::ranges::rotate(hops, hops.begin() + 1);
      if (!last.contains(type) && !std::ranges::contains(all[type], hops, &Metapath::hops))
        all[type].push_back(metapath_along(graph, type, hops));
    }
  }
  return all;
}

class Magnn final : public Model {
 public:
  Magnn(const ModelRequest& request, const MetapathsByType& last) {
    const Graph& graph = request.graph.host();
    const Settings& settings = request.settings;
    const MetapathsByType earlier = for_every_type(graph, last);
    std::map<int32_t, Activation> inputs;
    for (const int32_t type : earlier | std::views::keys) {
      inputs[type] = projections_
                         .emplace_back(request.run, "projection." + graph.node_types[type].name,
                                       request.graph.features(type), settings.dim)
                         .output();
    }
    for (int32_t layer = 1; layer <= settings.layers; ++layer) {
      InstancesByType& targets = targets_.emplace_back();
      for (const Metapath& metapath :
           (layer == settings.layers ? last : earlier) | std::views::values | std::views::join) {
        targets[metapath.target()].push_back(&sampled(request, metapath));
      }
      layers_.emplace_back(request.run, fmt::format("layer{}", layer), graph, settings, targets, inputs,
                           layer > 1);
      for (const int32_t type : targets | std::views::keys) inputs[type] = layers_.back().output(type);
    }
  }

  /// Those of the last layer.
  const InstancesByType& instances() const { return targets_.back(); }

  void freeze_shares(const std::vector<MetapathShare>& saved) {
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      for (const auto& [type, metapaths] : targets_[layer]) {
        std::vector<float> shares;
        for (const DeviceInstances* instances : metapaths) {
          const std::string name = share_name(*instances, layer);
          const auto found = std::ranges::find(saved, name, &MetapathShare::metapath);
          if (found == saved.end()) throw InputError("the model has no weight for {}; train it again", name);
          shares.push_back(found->share);
        }
        layers_[layer].mixer(type).freeze(std::move(shares));
      }
    }
  }

  void refresh() override {
    for (Projection& projection : projections_) projection.forward();
  }

  void forward(Mode mode) override {
    for (MagnnLayer& layer : layers_) layer.forward(mode);
  }

  void backward() override {
    for (MagnnLayer& layer : layers_ | std::views::reverse) layer.backward();
    for (Projection& projection : projections_) projection.backward();
  }

  Activation embeddings(int32_t type) const override { return layers_.back().output(type); }

  std::vector<MetapathShare> metapath_shares() const override {
    std::vector<MetapathShare> all;
    for (size_t layer = layers_.size(); layer-- > 0;) {
      for (const auto& [type, metapaths] : targets_[layer]) {
        for (const auto& [instances, share] : std::views::zip(metapaths, layers_[layer].mixer(type).shares()))
          all.push_back({share_name(*instances, layer), share});
      }
    }
    return all;
  }

 private:
  std::string share_name(const DeviceInstances& instances, size_t layer) const {
    return instances.metapath().name + (layer + 1 < layers_.size() ? earlier_layer_mark(layer) : "");
  }

  const DeviceInstances& sampled(const ModelRequest& request, const Metapath& metapath) {
    SubgraphLimits limits = request.graph.limits();
    for (const auto& [name, built] : instances_) limits.bytes -= std::min(limits.bytes, built.bytes());
    const auto [entry, is_new] = instances_.try_emplace(
        metapath.name, request.run.backend, request.graph.host(), metapath, limits, request.settings.threads);
    if (is_new) {
      request.notify(fmt::format("{}: {} instances, {}", metapath.name, entry->second.count(),
                                 byte_size(static_cast<double>(entry->second.bytes()))));
    }
    return entry->second;
  }

  std::map<std::string, DeviceInstances> instances_;
  std::vector<Projection> projections_;
  std::vector<InstancesByType> targets_;  ///< For each layer.
  std::vector<MagnnLayer> layers_;
};

void check_magnn_width(const Settings& settings) {
  if (settings.dim % 2 != 0)
    throw InputError("--dim {} is read as complex numbers by magnn, so it must be even", settings.dim);
  if (settings.heads * padded(settings.dim) > 1 << 20) {
    throw InputError(
        "each of magnn's {} heads is --dim {} wide, which is too much in all; lower --heads or --dim",
        settings.heads, settings.dim);
  }
}

std::vector<Metapath> returning_metapaths(const ModelRequest& request, int32_t type) {
  std::vector<Metapath> metapaths = given_metapaths(request, type);
  if (metapaths.empty()) metapaths = picked_metapaths(request, type);
  std::erase_if(metapaths, [&](const Metapath& metapath) {
    const bool ends_elsewhere = metapath.source() != type;
    // A manifest lists metapaths for every model.
    if (ends_elsewhere && !request.settings.metapaths.empty())
      request.warn(
          fmt::format("left out: {}, as magnn's metapaths return to their first type", metapath.name));
    return ends_elsewhere;
  });
  if (metapaths.empty()) throw no_usable_metapath(request, type, true);
  return metapaths;
}

/// A type that no features reach would get the same embedding for all its nodes.
void ensure_instance_features(const ModelRequest& request, const MetapathsByType& chosen) {
  const std::vector<NodeType>& types = request.graph.host().node_types;
  std::set<int32_t> lacking;
  for (const auto& [type, metapaths] : chosen) {
    std::set<int32_t> met = types_on(metapaths);
    if (std::ranges::any_of(met, [&](int32_t other) { return has_own_features(request, other); })) continue;
    request.warn(fmt::format("no metapath from {} meets a type with features, so DeepWalk supplies them",
                             types[type].name));
    lacking.merge(met);
  }
  if (!lacking.empty()) supply_features(request, lacking);
}

void report_missing_instances(const ModelRequest& request, const InstancesByType& sampled) {
  for (const auto& [type, metapaths] : sampled) {
    const NodeType& nodes = request.graph.host().node_types[type];
    if (std::ranges::all_of(metapaths,
                            [](const DeviceInstances* instances) { return instances->count() == 0; })) {
      throw InputError(
          "no {} has an instance of any metapath, so there is nothing to learn from; check the edge files",
          nodes.name);
    }
    for (const DeviceInstances* instances : metapaths) {
      if (instances->targets_with_none() == 0) continue;
      request.warn(fmt::format("{} of {} {} nodes have no instance of {}, and get zeros from it",
                               instances->targets_with_none(), nodes.count, nodes.name,
                               instances->metapath().name));
    }
  }
}

}  // namespace

std::unique_ptr<Model> make_magnn(const ModelRequest& request) {
  check_magnn_width(request.settings);
  MetapathsByType chosen;
  for (const int32_t type : request.types) chosen[type] = returning_metapaths(request, type);
  ensure_instance_features(request, chosen);
  auto model = std::make_unique<Magnn>(request, chosen);
  report_missing_instances(request, model->instances());
  return model;
}

std::unique_ptr<Model> restore_magnn(const ModelRequest& request,
                                     const std::vector<MetapathShare>& metapaths) {
  check_magnn_width(request.settings);
  const Graph& graph = request.graph.host();
  MetapathsByType chosen;
  for (const MetapathShare& saved : metapaths) {
    // The last layer's come first, and decide the others.
    if (request.settings.layers > 1 &&
        saved.metapath.ends_with(earlier_layer_mark(request.settings.layers - 2)))
      break;
    Metapath metapath = parse_metapath(graph, saved.metapath);
    if (metapath.source() != metapath.target())
      throw InputError("the model's metapath {} does not return to its type; train it again",
                       shown(metapath.name));
    chosen[metapath.target()].push_back(std::move(metapath));
  }
  for (const int32_t type : request.types) {
    if (!chosen.contains(type))
      throw InputError("the model has no metapath for {}; train it again", graph.node_types[type].name);
  }
  auto model = std::make_unique<Magnn>(request, chosen);
  model->freeze_shares(metapaths);
  return model;
}

}  // namespace metafuse
