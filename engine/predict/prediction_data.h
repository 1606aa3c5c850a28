// The graph that a saved model is asked about.
#pragma once

#include "engine/graph/graph_set.h"
#include "engine/predict/known_links.h"
#include "engine/predict/matched_graph.h"

namespace metafuse {

struct PredictionData {
  /// The nodes' ids and the relations' columns, under the model's types and relations. Answers use these
  /// nodes' numbers.
  Graph names;
  RenumberedGraph messages;                     ///< What the model reads.
  KnownLinks known;                             ///< For a model of links or triples.
  std::map<std::string, IdColumns> id_columns;  ///< Of each type that has a table, by its name.
  bool knowledge_graph = false;
  std::optional<GraphSet>
      set;  ///< For a model of whole graphs, where `messages` takes the place of `joined`.
};

/// `data` may be empty, for what the model was trained on. Unless `all_links`, the links that training held
/// out stay out of the messages.
PredictionData load_prediction_data(const SavedModel& model, std::string data, bool all_links);

}  // namespace metafuse
