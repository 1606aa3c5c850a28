// What model.safetensors holds. docs/predict.md describes the format.
#pragma once

#include <optional>

#include "engine/graph/graph.h"
#include "engine/io/safetensors.h"
#include "engine/predict/held_out_pairs.h"
#include "engine/settings.h"

namespace metafuse {

inline constexpr int kModelFormatVersion = 2;

enum class SavedTask : std::uint8_t { node_labels, graph_labels, links, triples };

struct SavedType {
  std::string name;
  std::int32_t count = 0;
  /// Empty where they are row numbers. Absent where the file does not say which node had which number.
  std::optional<std::vector<std::string>> ids;
  std::optional<std::int32_t> feature_columns;  ///< Absent in version 1.
  std::string feature_encoding;
  std::optional<DenseMatrix> learnt_features;  ///< A row for each node.
};

struct SavedRelation {
  std::string name, family;
  std::int32_t from = 0, to = 0;
};

struct SavedModel {
  std::string path;  ///< For messages.
  int version = kModelFormatVersion;
  SavedTask task = SavedTask::node_labels;
  Settings settings;  ///< Those that shape the model, with `metapaths` the ones that it really used.
  /// Where settings.data led in training, and where the same way from the run's folder leads now. Each is
  /// empty unless the run's metrics say.
  std::string data_path, data_beside_run;
  std::vector<SavedType> types;
  std::vector<SavedRelation> relations;
  std::vector<float> metapath_weights;  ///< One for each of settings.metapaths.
  std::vector<float> diffused_weights;  ///< Those of the diffused views, type by type.

  std::int32_t labelled_type = 0;
  Labels labels;  ///< Only the kind and the names.
  std::vector<double> target_means, target_deviations;
  bool undirected = false;  ///< As in GraphSet.

  std::vector<std::int32_t> targets;  ///< The relations that the model was trained to predict.
  std::vector<TypedPair> held_out;    ///< Ascending. Version 1 does not have them.

  std::map<std::string, DenseMatrix> weights;
  std::map<std::string, std::vector<std::int64_t>> row_keys;  ///< As in RunContext.

  bool predicts_labels() const { return task == SavedTask::node_labels || task == SavedTask::graph_labels; }
  bool reads_features() const { return !is_walk_model() && settings.model != "distmult"; }
  bool is_walk_model() const { return metafuse::is_walk_model(settings); }
};

/// Throws InputError for a file that is no model, is of a later version, or contradicts itself.
SavedModel model_in(TensorFile file, const std::string& path);

/// Takes the file, or a run's folder.
SavedModel read_model(const std::string& file_or_folder);

}  // namespace metafuse
