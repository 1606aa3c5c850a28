#include "engine/predict/prediction_data.h"

#include <algorithm>
#include <filesystem>

#include "engine/error.h"
#include "engine/graph/link_split.h"
#include "engine/graph/load.h"
#include "engine/io/datasets.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// The path as it was typed serves a project that has moved since.
std::string training_data(const SavedModel& model) {
  const std::string& typed = model.settings.data;
  if (typed == "demo" || std::ranges::count(public_set_names(), typed) > 0) return typed;
  for (const std::string& path : {model.data_path, typed}) {
    if (std::error_code unknown; std::filesystem::exists(path, unknown)) return path;
  }
  throw InputError("the model was trained on {}, which is not there now; give its place with --data",
                   model.data_path.empty() ? typed : model.data_path);
}

/// Format 1 kept only the seed and the shares, which give the same split of the same links.
void hold_out_as_format_1(Graph& graph, const SavedModel& model) {
  LinkSplitRequest request{.relation = model.targets[0],
                           .supervision_share = model.settings.supervision_share,
                           .seed = model.settings.seed};
  request.shares = model.settings.split.value_or(request.shares);
  if (!has_own_split(graph, request.relation) &&
      !std::ranges::equal(graph.node_types, model.types, {}, &NodeType::count, &SavedType::count)) {
    throw InputError(
        "{}: model format 1 does not list the links that were held out, and they cannot be drawn again from "
        "a "
        "graph that has changed; pass --all-links, or train again",
        model.path);
  }
  note("model format 1: the split is drawn again, and is that of training only if the links are unchanged");
  hide_pairs(graph, held_out_pairs(graph, split_links(graph, request).messages));
}

Graph load_joined_graphs(const SavedModel& model, const std::string& data, GraphSet& set) {
  set = load_graph_set(data, model.types[0].feature_encoding);
  if (model.undirected && !set.undirected) {
    throw InputError("{}: the model was trained on graphs that list each edge both ways; do so here too",
                     data);
  }
  set.undirected = model.undirected;
  Graph joined = std::move(set.joined);
  set.joined = {joined.name};
  return joined;
}

Graph load_encoded_graph(const SavedModel& model, const std::string& data) {
  FeatureEncodings encodings;
  for (const SavedType& type : model.types) {
    if (!type.feature_encoding.empty() && model.reads_features())
      encodings[type.name] = type.feature_encoding;
  }
  return load_graph(data, encodings);
}

}  // namespace

PredictionData load_prediction_data(const SavedModel& model, std::string data, bool all_links) {
  if (data.empty()) {
    data = training_data(model);
    note(fmt::format("the data is {}, as in training", data));
  }
  PredictionData loaded;
  Graph graph = model.task == SavedTask::graph_labels ? load_joined_graphs(model, data, loaded.set.emplace())
                                                      : load_encoded_graph(model, data);
  loaded.knowledge_graph = graph.held_out.has_value();
  if (!model.predicts_labels()) loaded.known = KnownLinks(graph);
  loaded.names = with_saved_schema(std::move(graph), model);
  const bool holds_out = !model.predicts_labels() && !all_links;
  if (holds_out && model.version == 1) hold_out_as_format_1(loaded.names, model);
  loaded.messages = with_saved_numbers(loaded.names, model);
  if (holds_out) hide_pairs(loaded.messages.graph, model.held_out);
  return loaded;
}

}  // namespace metafuse
