#include "engine/predict/prediction_data.h"

#include <algorithm>
#include <filesystem>

#include "engine/error.h"
#include "engine/formats/formats.h"
#include "engine/graph/link_split.h"
#include "engine/graph/load.h"
#include "engine/io/datasets.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// Absolute, and without `..`. A manifest that is a link stays one, as its paths start from the link's
/// folder.
std::string plain_data_path(const std::filesystem::path& typed) {
  const std::filesystem::path path = std::filesystem::absolute(typed);
  std::error_code unknown;
  const std::filesystem::path plain =
      std::filesystem::is_regular_file(path, unknown)
          ? std::filesystem::weakly_canonical(path.parent_path(), unknown) / path.filename()
          : std::filesystem::weakly_canonical(path, unknown);
  return unknown ? path : plain;
}

/// A way such as `..` leads to some folder from anywhere, so it is not enough that one is there.
bool holds_graph(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::is_directory(path, unknown)) return std::filesystem::exists(path, unknown);
  return std::filesystem::exists(path / "graph.yaml", unknown) || recognise_format(path.string()).has_value();
}

/// Says on standard error what it chose. The place beside the run is first, so a copied project reads its
/// copy.
std::string training_data(const SavedModel& model) {
  const std::string& typed = model.settings.data;
  const auto as_in_training = [](const std::string& data) {
    note(fmt::format("the data is {}, as in training", data));
    return data;
  };
  if (typed == "demo" || std::ranges::contains(public_set_names(), typed)) return as_in_training(typed);
  if (model.data_path.empty() && std::filesystem::path(typed).is_relative()) {
    if (!holds_graph(typed)) {
      throw InputError(
          "the model was trained with --data {}, and no metrics.json beside it says from which folder; give "
          "the data's place with --data",
          typed);
    }
    note(
        fmt::format("the model was trained with --data {}, and no metrics.json beside it says from which "
                    "folder, so {} is "
                    "assumed; if that is another graph, give --data",
                    typed, plain_data_path(typed)));
    return typed;
  }
  const std::string old_place = plain_data_path(model.data_path.empty() ? typed : model.data_path);
  if (holds_graph(model.data_beside_run)) {
    std::string place = plain_data_path(model.data_beside_run);
    if (place == old_place) return as_in_training(place);
    note(fmt::format(
        "the run has moved, so the data is taken to be {}, which lies beside it as {} did in training; if "
        "that is another graph, give --data",
        place, old_place));
    return place;
  }
  if (holds_graph(old_place)) return as_in_training(old_place);
  throw InputError("the model was trained on {}, which is not there now; give its place with --data",
                   old_place);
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

/// A lone table is read as triples, which make one node type with no features.
void refuse_lone_table(const SavedModel& model, const Manifest& manifest, const std::string& data) {
  if (manifest.format.triples.train != data) return;
  if (model.types.size() == 1 && model.types[0].feature_columns.value_or(0) == 0) return;
  throw InputError(
      "--data {}: this is one table, and the model needs a whole graph; give a manifest like that of "
      "training "
      "that names the table, or its folder. To ask about the table's rows, use --ids or --pairs",
      data);
}

Graph load_encoded_graph(const SavedModel& model, const std::string& data,
                         std::map<std::string, IdColumns>& id_columns) {
  if (data == "demo") return load_graph(data);
  const Manifest manifest = find_fetched_manifest(data);
  refuse_lone_table(model, manifest, data);
  for (const Manifest::Nodes& nodes : manifest.nodes) {
    if (!nodes.table.id.empty()) id_columns[nodes.type] = nodes.table.id;
  }
  FeatureEncodings encodings;
  for (const SavedType& type : model.types) {
    if (!type.feature_encoding.empty() && model.reads_features())
      encodings[type.name] = type.feature_encoding;
  }
  return load_without_labels(manifest, encodings);
}

}  // namespace

PredictionData load_prediction_data(const SavedModel& model, std::string data, bool all_links) {
  if (data.empty()) data = training_data(model);
  PredictionData loaded;
  Graph graph = model.task == SavedTask::graph_labels ? load_joined_graphs(model, data, loaded.set.emplace())
                                                      : load_encoded_graph(model, data, loaded.id_columns);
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
