// Everything that a user can choose. The defaults are the HMSG paper's recipe; apply_recipe has the others.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace metafuse {

enum class Predicts : std::uint8_t { nodes, links, graphs };

class Model;
class Processes;
struct ModelRequest;

/// A value of --model, and what builds it.
struct ModelEntry {
  const char* name;
  std::unique_ptr<Model> (*make)(const ModelRequest&);
};

struct Settings {
  Predicts predicts = Predicts::nodes;  ///< Set by the program, and decides which flags it has.
  std::vector<ModelEntry> own_models;   ///< Those that the program adds to the built-in ones.
  std::string data;
  std::vector<std::string> drop_relations;
  std::string target;  ///< The node type to classify; empty where only one has labels.

  std::string link;  ///< The relation to predict; empty takes the manifest's.
  std::optional<std::array<double, 3>> split;
  double supervision_share = 0;
  std::int32_t negatives = 5, top_k = 20;
  std::int32_t path_dim = 0;  ///< The columns that PathModel adds to the model's; zero for none.

  std::int32_t sample = 30'000;  ///< Triples in a step.
  double penalty = 0.01;

  std::int32_t folds = 10, batch_size = 32;
  std::string readout = "sum";

  std::string model = "hmsg";
  std::string recipe = "paper";
  std::vector<std::string> metapaths;  ///< Empty takes the manifest's.
  std::string aggregator = "attention";
  std::int32_t dim = 64, heads = 8;
  std::int32_t diffusion = 0;  ///< The steps of HMSG's diffused views; zero for no such views.
  double input_dropout = 0;
  std::int32_t max_neighbours = 0;  ///< Zero keeps them all.
  std::int32_t walks = 40, walk_length = 100;
  std::int32_t layers = 2;
  std::int32_t bases = 0, blocks = 0;  ///< Zero for neither decomposition.
  std::string normaliser = "relation";

  std::int32_t epochs = 1000, patience = 30, validate_every = 1;
  double clip = 0;  ///< The largest norm of the gradient; zero for no limit.
  double dropout = 0.6, learning_rate = 0.005, weight_decay = 0.001;
  std::uint64_t seed = 0;
  std::int32_t repeats = 1;
  std::int32_t search = 0;  ///< Settings to try in each run; zero or one takes those that are given.
  std::vector<std::string> search_over{"lr", "weight-decay", "dropout"};

  std::shared_ptr<Processes> processes;  ///< Null for a process alone.
  std::string device = "auto";
  std::int32_t threads = 0;        ///< Zero takes every core.
  std::int32_t side_by_side = 0;   ///< The most runs or trials at a time; zero leaves it to the device.
  std::uint64_t memory_limit = 0;  ///< In bytes; zero takes what the device has free.
  std::string out;
  double checkpoint_seconds = 30;
  bool resumes = false;  ///< Whether `out` holds this job's checkpoint.
  bool force = false, quiet = false;
};

/// Whether the model is R-GCN or DistMult, which take relations where the others take metapaths.
bool is_relational(const Settings& settings);

/// Whether the model is one of random walks, whose vectors are fixed before the task sees them.
bool is_walk_model(const Settings& settings);

/// Whether --layers means anything to the model.
bool takes_layers(const Settings& settings);

/// Sets the hyper-parameters that the recipe has for the model and the task.
void apply_recipe(Settings& settings);

}  // namespace metafuse
