#include "engine/settings.h"

namespace metafuse {

bool is_relational(const Settings& settings) {
  return settings.model == "rgcn" || settings.model == "distmult";
}

bool is_walk_model(const Settings& settings) {
  return settings.model == "deepwalk" || settings.model == "metapath2vec" || settings.model == "herec";
}

bool takes_layers(const Settings& settings) {
  return settings.model == "rgcn" || settings.model == "gcn" || settings.model == "gat" ||
         settings.model == "magnn";
}

void apply_recipe(Settings& settings) {
  if (settings.model == "magnn") {
    settings.layers = 1;
    settings.max_neighbours = 100;
    settings.dropout = 0.5;
    // An instance holds both ends of its links, so it would give a supervised one away.
    if (settings.predicts == Predicts::links) settings.supervision_share = 0.15;
  }
  if (settings.recipe == "best" && settings.model == "hmsg" && settings.predicts == Predicts::nodes) {
    settings.diffusion = 2;
    settings.input_dropout = 0.7;
    settings.dropout = 0.5;
    settings.learning_rate = 0.01;
    settings.weight_decay = 1e-4;
  }
  if (settings.recipe == "best" && settings.model == "hmsg" && settings.predicts == Predicts::links) {
    settings.path_dim = 32;
    settings.walks = 10;
  }
  if (!is_relational(settings)) return;
  settings.learning_rate = 0.01;
  settings.weight_decay = 0;
  settings.dropout = 0;
  settings.patience = 0;
  switch (settings.predicts) {
    case Predicts::nodes:  // AIFB's.
      settings.dim = 16;
      settings.epochs = 50;
      break;
    case Predicts::links:  // FB15k-237's.
      settings.dim = 500;
      settings.layers = settings.model == "rgcn" ? 2 : 0;
      settings.blocks = settings.model == "rgcn" && settings.bases == 0 ? 100 : 0;
      settings.normaliser = "degree";
      settings.negatives = 10;
      settings.dropout = 0.2;
      settings.clip = 1;
      settings.epochs = 6000;
      settings.validate_every = 500;
      break;
    case Predicts::graphs:
      settings.dim = 32;
      settings.layers = 3;
      settings.normaliser = "none";  // A mean cannot count neighbours.
      settings.epochs = 300;
      settings.patience = 50;
      break;
  }
}

}  // namespace metafuse
