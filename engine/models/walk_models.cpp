// DeepWalk, metapath2vec and HERec. Their vectors are trained when they are built, and a task leaves them be.
#include "engine/layers/projection.h"
#include "engine/models/chosen_metapaths.h"
#include "engine/models/restored.h"

namespace metafuse {
namespace {

class WalkModel final : public Model {
 public:
  WalkModel(const ModelRequest& request, WalkEmbeddings embeddings) {
    // No walk of HERec's holds two types, so their vectors lie in unrelated spaces. Each type's then pass
    // through a linear map that the task trains.
    const bool aligned = request.settings.model == "herec" && request.types.size() > 1;
    for (const int32_t type : request.types) {
      const DeviceFeatures& vectors = request.graph.learn_features(type, std::move(embeddings.at(type)));
      if (aligned) {
        const std::string name = "projection." + request.graph.host().node_types[type].name;
        embeddings_[type] = maps_.emplace_back(request.run, name, vectors, vectors.columns()).output();
      } else {
        embeddings_[type] = {vectors.dense()};
      }
    }
  }

  void refresh() override {
    for (Projection& map : maps_) map.forward();
  }
  void forward(Mode /*mode*/) override {}
  void backward() override {
    for (Projection& map : maps_) map.backward();
  }
  Activation embeddings(int32_t type) const override { return embeddings_.at(type); }

 private:
  std::vector<Projection> maps_;
  std::map<int32_t, Activation> embeddings_;
};

/// The metapaths that a walk can repeat. Unless `each_type_starts`, one may serve a type that it passes.
std::vector<Metapath> cycles_of(const ModelRequest& request, bool each_type_starts) {
  std::vector<Metapath> cycles;
  for (const int32_t type : request.types) {
    for (Metapath& metapath : given_metapaths(request, type)) {
      if (metapath.source() == type) {
        cycles.push_back(std::move(metapath));
      } else if (!request.settings.metapaths.empty()) {
        throw InputError(
            "--metapaths: a walk repeats its metapath, so {} must end at the type where it starts",
            metapath.name);
      }
    }
  }
  for (const int32_t type : request.types) {
    const auto serves = [&](const Metapath& cycle) {
      return each_type_starts ? cycle.target() == type : std::ranges::contains(cycle.types, type);
    };
    if (std::ranges::any_of(cycles, serves)) continue;
    for (Metapath& metapath : picked_metapaths(request, type)) cycles.push_back(std::move(metapath));
    if (std::ranges::none_of(cycles, serves)) throw no_usable_metapath(request, type, true);
  }
  for (const Metapath& cycle : cycles) request.notify("walks follow " + cycle.name);
  return cycles;
}

}  // namespace

std::unique_ptr<Model> make_deepwalk(const ModelRequest& request) {
  if (!request.settings.metapaths.empty()) {
    throw InputError("--metapaths: DeepWalk ignores node types; drop the flag, or use --model metapath2vec");
  }
  return std::make_unique<WalkModel>(request, deepwalk_embeddings(request));
}

std::unique_ptr<Model> make_metapath2vec(const ModelRequest& request) {
  return std::make_unique<WalkModel>(request,
                                     metapath_walk_embeddings(request, cycles_of(request, false), false));
}

std::unique_ptr<Model> make_herec(const ModelRequest& request) {
  return std::make_unique<WalkModel>(request,
                                     metapath_walk_embeddings(request, cycles_of(request, true), true));
}

std::unique_ptr<Model> restore_walk_model(const ModelRequest& request, WalkEmbeddings embeddings) {
  return std::make_unique<WalkModel>(request, std::move(embeddings));
}

}  // namespace metafuse
