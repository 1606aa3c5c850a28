// The table of models.
#include "engine/models/model.h"

#include <fmt/format.h>

#include <array>

namespace metafuse {

std::unique_ptr<Model> make_hmsg(const ModelRequest& request);
std::unique_ptr<Model> make_homogeneous(const ModelRequest& request);
std::unique_ptr<Model> make_magnn(const ModelRequest& request);
std::unique_ptr<Model> make_rgcn(const ModelRequest& request);
std::unique_ptr<Model> make_deepwalk(const ModelRequest& request);
std::unique_ptr<Model> make_metapath2vec(const ModelRequest& request);
std::unique_ptr<Model> make_herec(const ModelRequest& request);

namespace {

constexpr std::array kModels{
    ModelEntry{"hmsg", make_hmsg},         ModelEntry{"han", make_hmsg},
    ModelEntry{"magnn", make_magnn},       ModelEntry{"gat", make_homogeneous},
    ModelEntry{"gcn", make_homogeneous},   ModelEntry{"rgcn", make_rgcn},
    ModelEntry{"deepwalk", make_deepwalk}, ModelEntry{"metapath2vec", make_metapath2vec},
    ModelEntry{"herec", make_herec},
};

std::vector<ModelEntry> all_models(const Settings& settings) {
  std::vector<ModelEntry> models(kModels.begin(), kModels.end());
  models.insert(models.end(), settings.own_models.begin(), settings.own_models.end());
  return models;
}

}  // namespace

void check_heads(const Settings& settings) {
  if (settings.dim % settings.heads != 0) {
    throw InputError("--dim {} is shared among the heads, so it must be a multiple of --heads {}",
                     settings.dim, settings.heads);
  }
}

std::vector<std::string> model_names(const Settings& settings) {
  std::vector<std::string> names;
  for (const ModelEntry& model : all_models(settings)) names.emplace_back(model.name);
  return names;
}

std::unique_ptr<Model> make_model(const ModelRequest& request) {
  for (const ModelEntry& model : all_models(request.settings)) {
    if (model.name == request.settings.model) return model.make(request);
  }
  throw InputError("--model {} is not one of {}", request.settings.model,
                   fmt::join(model_names(request.settings), ", "));
}

}  // namespace metafuse
