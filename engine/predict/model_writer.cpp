#include "engine/predict/model_writer.h"

#include <nlohmann/json.hpp>

#include "engine/predict/model_file.h"

namespace metafuse {
namespace {

void add_tensor(TensorFile& file, const std::string& name, Tensor tensor) {
  if (file.tensors.contains(name)) throw std::logic_error("two tensors are called " + name);
  file.tensors[name] = std::move(tensor);
}

template <class Values>
void add_list_tensor(TensorFile& file, const std::string& name, Values values) {
  const int64_t size = std::ssize(values);
  add_tensor(file, name, {{size}, std::move(values)});
}

void add_weights(TensorFile& file, const ModelRequest& request) {
  const auto add = [&](const std::string& name, Matrix<float> value) {
    if (!value.empty())
      add_tensor(file, name, {{value.rows, value.columns}, download(request.run.backend, value)});
  };
  for (const Parameters::Entry& entry : request.run.parameters.entries())
    add(entry.name, entry.parameter.value());
  for (const auto& [type, features] : request.graph.learnt_features())
    add("features." + request.graph.host().node_types[type].name, features.dense());
  for (const auto& [name, keys] : request.run.row_keys) add_list_tensor(file, "rows." + name, keys);
}

/// Ids and vocabularies are tensors, because readers refuse a header of more than 100 MB.
void add_node_types(TensorFile& file, const Graph& graph, bool with_ids) {
  auto types = nlohmann::ordered_json::array();
  for (const NodeType& type : graph.node_types) {
    types.push_back({{"name", type.name}, {"count", type.count}, {"features", columns_of(type.features)}});
    if (!type.feature_encoding.empty()) add_list_tensor(file, "encoding." + type.name, type.feature_encoding);
    if (!with_ids || type.ids.empty()) continue;
    std::string letters;
    std::vector<int64_t> ends;
    ends.reserve(type.ids.size());
    for (const std::string& id : type.ids) ends.push_back(std::ssize(letters += id));
    add_list_tensor(file, "ids." + type.name, std::move(letters));
    add_list_tensor(file, "id_ends." + type.name, std::move(ends));
  }
  file.metadata["node_types"] = types.dump();
}

void add_relations_and_metapaths(TensorFile& file, const Graph& graph, const Model& model) {
  auto relations = nlohmann::ordered_json::array();
  for (const Relation& relation : graph.relations) {
    relations.push_back({{"name", relation.name},
                         {"from", graph.node_types[relation.from].name},
                         {"to", graph.node_types[relation.to].name}});
    if (!relation.family.empty()) relations.back()["family"] = relation.family;
  }
  file.metadata["relations"] = relations.dump();
  auto metapaths = nlohmann::ordered_json::array();
  auto diffused = nlohmann::ordered_json::array();
  for (const auto& [name, share, is_diffused] : model.metapath_shares())
    (is_diffused ? diffused : metapaths).push_back({{"name", name}, {"weight", share}});
  if (!diffused.empty()) file.metadata["diffused_views"] = diffused.dump();
  file.metadata["metapaths"] = metapaths.dump();
}

void add_held_out(TensorFile& file, const Graph& whole, const Graph& messages) {
  std::vector<int64_t> ends;
  for (const auto& [first, second] : held_out_pairs(whole, messages))
    ends.insert(ends.end(), {first, second});
  const int64_t pairs = std::ssize(ends) / 2;
  if (pairs > 0) add_tensor(file, "held_out", {{pairs, 2}, std::move(ends)});
}

}  // namespace

void write_model(std::ostream& out, const ModelRequest& request, const Model& model,
                 std::map<std::string, std::string> metadata, const Graph* whole) {
  const Graph& graph = request.graph.host();
  TensorFile file{std::move(metadata)};
  file.metadata["format_version"] = std::to_string(kModelFormatVersion);
  add_weights(file, request);
  add_node_types(file, graph, request.settings.predicts != Predicts::graphs);
  add_relations_and_metapaths(file, graph, model);
  if (whole != nullptr) add_held_out(file, *whole, graph);
  write_safetensors(out, file);
}

}  // namespace metafuse
