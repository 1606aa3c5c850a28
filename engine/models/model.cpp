// The table of models.
#include "engine/models/model.h"

#include <fmt/format.h>

#include <array>

namespace metafuse {

std::unique_ptr<Model> make_hmsg(const ModelRequest& request);
std::unique_ptr<Model> make_rgcn(const ModelRequest& request);
std::unique_ptr<Model> make_deepwalk(const ModelRequest& request);
std::unique_ptr<Model> make_metapath2vec(const ModelRequest& request);
std::unique_ptr<Model> make_herec(const ModelRequest& request);

namespace {

struct ModelEntry {
  const char* name;
  std::unique_ptr<Model> (*make)(const ModelRequest&);
};

constexpr std::array kModels{
    ModelEntry{"hmsg", make_hmsg},         ModelEntry{"rgcn", make_rgcn},
    ModelEntry{"deepwalk", make_deepwalk}, ModelEntry{"metapath2vec", make_metapath2vec},
    ModelEntry{"herec", make_herec},
};

}  // namespace

std::vector<std::string> model_names() {
  std::vector<std::string> names(kModels.size());
  std::ranges::transform(kModels, names.begin(), &ModelEntry::name);
  return names;
}

std::unique_ptr<Model> make_model(const ModelRequest& request) {
  for (const ModelEntry& model : kModels) {
    if (model.name == request.settings.model) return model.make(request);
  }
  throw InputError("--model {} is not one of {}", request.settings.model, fmt::join(model_names(), ", "));
}

}  // namespace metafuse
