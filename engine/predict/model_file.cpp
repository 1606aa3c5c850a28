#include "engine/predict/model_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/error.h"
#include "engine/io/cell_values.h"
#include "engine/io/id_table.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/report/run_folder.h"
#include "engine/train/checkpoint.h"

namespace metafuse {
namespace {

class ModelFileReader {
 public:
  ModelFileReader(TensorFile file, const std::string& path) : file_(std::move(file)), model_{path} {}

  SavedModel read() {
    read_version();
    read_task();
    read_settings();
    read_types();
    read_relations();
    if (model_.predicts_labels()) {
      read_labels();
    } else {
      read_targets();
      read_held_out();
    }
    read_metapaths();
    read_weights();
    return std::move(model_);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError("{}: the model is damaged ({}); copy it again, or train again", model_.path, reason);
  }

 private:
  using Json = nlohmann::json;

  std::string optional_text(const std::string& key) const {
    const auto found = file_.metadata.find(key);
    return found == file_.metadata.end() ? "" : found->second;
  }

  Json parsed(const std::string& key) const {
    if (!file_.metadata.contains(key)) refuse(fmt::format("it has no `{}`", key));
    return Json::parse(file_.metadata.at(key));
  }

  /// Leaves `value` as it is if there is no such key.
  template <class Number>
  void read_number(const Json& object, const char* key, Number& value, int64_t lowest,
                   int64_t highest) const {
    if (!object.contains(key)) return;
    const Json& number = object.at(key);
    if (!number.is_number_integer() || number.get<int64_t>() < lowest || number.get<int64_t>() > highest)
      refuse(fmt::format("`{}` is not a whole number from {} to {}", key, lowest, highest));
    value = number.get<Number>();
  }

  void read_choice(const Json& object, const char* key, std::string& value,
                   const std::vector<std::string>& choices) const {
    value = object.value(key, value);
    if (std::ranges::contains(choices, value)) return;
    throw InputError("{}: its {} is {}, but this predict knows only {}; use the programs that trained it",
                     model_.path, key, shown(value), listed(choices));
  }

  /// Takes a tensor out of the file, so that the weights are what is left.
  template <class Values>
  std::optional<Values> take(const std::string& name) {
    auto entry = file_.tensors.extract(name);
    if (!entry) return std::nullopt;
    Values* values = std::get_if<Values>(&entry.mapped().values);
    if (values == nullptr) refuse(fmt::format("{} has the wrong type", shown(name)));
    return std::move(*values);
  }

  DenseMatrix take_matrix(const std::string& name) {
    const std::vector<int64_t> shape = file_.tensors.at(name).shape;
    if (shape.size() != 2 || std::ranges::max(shape) > INT32_MAX)
      refuse(fmt::format("{} is no matrix", shown(name)));
    DenseMatrix matrix{static_cast<int32_t>(shape[0]), static_cast<int32_t>(shape[1]),
                       take<std::vector<float>>(name).value_or(std::vector<float>())};
    if (!std::ranges::all_of(matrix.values, [](float value) { return std::isfinite(value); }))
      refuse(fmt::format("{} holds NaN or infinity", shown(name)));
    return matrix;
  }

  void read_version() {
    const std::string text = optional_text("format_version");
    const int64_t version = parse_integer(text).value_or(0);
    if (version < 1) {
      throw InputError("{}: there is no format_version, so metafuse did not write this; give a run's {}",
                       model_.path, kModelFile);
    }
    if (version > kModelFormatVersion) {
      throw InputError(
          "{}: this is model format {}, and this predict reads formats 1 to {}; upgrade metafuse",
          model_.path, version, kModelFormatVersion);
    }
    model_.version = static_cast<int>(version);
  }

  void read_task() {
    const std::vector<std::string> names{"node_classification", "graph_classification", "link_prediction",
                                         "triple_completion"};
    std::string task = optional_text("task");
    read_choice(Json::object(), "task", task, names);
    model_.task = static_cast<SavedTask>(std::ranges::find(names, task) - names.begin());
    model_.settings.predicts = model_.task == SavedTask::graph_labels ? Predicts::graphs
                               : model_.predicts_labels()             ? Predicts::nodes
                                                                      : Predicts::links;
    model_.undirected = optional_text("undirected") == "true";
  }

  std::vector<std::string> models_of_task() const {
    if (model_.task == SavedTask::graph_labels) return {"rgcn"};
    if (model_.task == SavedTask::triples) return {"rgcn", "distmult"};
    std::vector<std::string> names{"hmsg", "han", "magnn", "gat", "gcn", "deepwalk", "metapath2vec", "herec"};
    if (model_.task == SavedTask::node_labels) names.emplace_back("rgcn");
    return names;
  }

  void read_settings() {
    const Json config = parsed("config");
    Settings& settings = model_.settings;
    settings.data = config.at("data").get<std::string>();
    read_choice(config, "model", settings.model, models_of_task());
    read_choice(config, "aggregator", settings.aggregator, {"attention", "mean", "pool", "none"});
    read_choice(config, "normaliser", settings.normaliser, {"relation", "degree", "none"});
    read_choice(config, "readout", settings.readout, {"sum", "mean"});
    read_number(config, "dim", settings.dim, 1, 1 << 16);
    read_number(config, "heads", settings.heads, 1, 1 << 16);
    read_number(config, "max_neighbours", settings.max_neighbours, 0, INT32_MAX);
    read_number(config, "layers", settings.layers, 1, 1000);
    read_number(config, "diffusion", settings.diffusion, 0, 16);
    read_number(config, "bases", settings.bases, 0, 1 << 16);
    read_number(config, "blocks", settings.blocks, 0, 1 << 16);
    if (model_.task == SavedTask::links && !model_.is_walk_model())
      read_number(config, "path_dim", settings.path_dim, 0, 1 << 16);
    read_number(config, "seed", settings.seed, 0, INT64_MAX);
    if (settings.model == "distmult") settings.layers = 0;
    if ((settings.model == "hmsg" || settings.model == "han" || settings.model == "gat") &&
        settings.dim % settings.heads != 0)
      refuse("`heads` does not divide `dim`");
    settings.dropout = 0;
    settings.drop_relations = config.value("drop_relations", settings.drop_relations);
    settings.supervision_share = config.value("supervision_share", 0.0);
    if (settings.supervision_share < 0 || settings.supervision_share >= 1)
      refuse("`supervision_share` is no share");
    if (!config.contains("split")) return;
    const auto split = config.at("split").get<std::string>();
    const std::vector<std::string_view> cells = list_items(split, ":");
    std::array<double, 3>& shares = settings.split.emplace();
    for (size_t part = 0; part < shares.size(); ++part) {
      shares[part] = cells.size() == shares.size() ? parse_number(cells[part]).value_or(NAN) : NAN;
      if (!std::isfinite(shares[part]) || shares[part] < 0) refuse("`split` is not three shares");
    }
  }

  std::vector<std::string> take_ids(const std::string& type) {
    std::vector<std::string> ids;
    if (file_.metadata.contains("ids." + type)) return parsed("ids." + type).get<std::vector<std::string>>();
    const std::string letters = take<std::string>("ids." + type).value_or("");
    int64_t begin = 0;
    for (const int64_t end : take<std::vector<int64_t>>("id_ends." + type).value_or(std::vector<int64_t>())) {
      if (end < begin || end > std::ssize(letters)) refuse(fmt::format("the ids of {} overlap", shown(type)));
      ids.push_back(letters.substr(begin, end - begin));
      begin = end;
    }
    return ids;
  }

  void read_types() {
    for (const Json& entry : parsed("node_types")) {
      SavedType& type = model_.types.emplace_back(SavedType{entry.at("name").get<std::string>()});
      if (type_names_.add(type.name) + 1 != std::ssize(model_.types)) refuse("two node types have one name");
      read_number(entry, "count", type.count, 0, INT32_MAX);
      if (entry.contains("features"))
        read_number(entry, "features", type.feature_columns.emplace(), 0, INT32_MAX);
      type.feature_encoding = take<std::string>("encoding." + type.name).value_or("");
      if (file_.tensors.contains("features." + type.name)) {
        const DenseMatrix& learnt = type.learnt_features.emplace(take_matrix("features." + type.name));
        if (learnt.rows != type.count || learnt.values.empty())
          refuse(fmt::format("the vectors of {} are not one for each node", shown(type.name)));
      }
      if (model_.task == SavedTask::graph_labels || (model_.version == 1 && !type.learnt_features)) continue;
      const std::vector<std::string>& ids = type.ids.emplace(take_ids(type.name));
      IdTable distinct;
      for (const std::string& id : ids) distinct.add(id);
      if (!ids.empty() && (std::ssize(ids) != type.count || distinct.size() != type.count))
        refuse(fmt::format("the ids of {} are not one for each node", shown(type.name)));
    }
    if (model_.types.empty()) refuse("it has no node type");
    if (model_.version == 1 && is_relational(model_.settings)) refuse("format 1 holds no R-GCN or DistMult");
    if (model_.task == SavedTask::graph_labels && model_.types[0].feature_encoding.empty())
      refuse("it does not list the nodes' labels");
  }

  int32_t type_called(const std::string& name) const {
    const std::optional<int32_t> type = type_names_.find(name);
    if (!type) refuse(fmt::format("{} is none of its node types", shown(name)));
    return *type;
  }

  void read_relations() {
    for (const Json& entry : parsed("relations")) {
      model_.relations.push_back({entry.at("name").get<std::string>(), entry.value("family", ""),
                                  type_called(entry.at("from").get<std::string>()),
                                  type_called(entry.at("to").get<std::string>())});
    }
  }

  void read_labels() {
    if (model_.task == SavedTask::node_labels) model_.labelled_type = type_called(optional_text("target"));
    Labels& labels = model_.labels;
    parsed("classes").get_to(labels.class_names);
    if (labels.class_names.empty()) refuse("it has no classes");
    std::string kind = optional_text("labels");
    if (kind.empty()) return;
    read_choice(Json::object(), "kind of labels", kind, {"multilabel", "regression"});
    labels.kind = kind == "multilabel" ? LabelKind::several_classes : LabelKind::numbers;
    if (labels.kind != LabelKind::numbers) return;
    const Json scaling = parsed("target_scaling");
    scaling.at("means").get_to(model_.target_means);
    scaling.at("deviations").get_to(model_.target_deviations);
    if (model_.target_means.size() != labels.class_names.size() ||
        model_.target_deviations.size() != labels.class_names.size())
      refuse("`target_scaling` is not as long as `classes`");
  }

  void read_targets() {
    const auto links = file_.metadata.contains("links") ? parsed("links").get<std::set<std::string>>()
                                                        : std::set{optional_text("link")};
    for (int32_t index = 0; index < std::ssize(model_.relations); ++index) {
      const SavedRelation& relation = model_.relations[index];
      if (links.contains("") || links.contains(relation.name) || links.contains(relation.family))
        model_.targets.push_back(index);
    }
    if (model_.targets.empty()) refuse("`link` is none of its relations");
  }

  void read_held_out() {
    const auto keys = take<std::vector<int64_t>>("held_out").value_or(std::vector<int64_t>());
    for (const int64_t key : keys) {
      if (key < 0 || key >> 32 >= std::ssize(model_.types) ||
          (key & UINT32_MAX) >= model_.types[key >> 32].count)
        refuse("a held-out pair names no node");
    }
    for (size_t pair = 0; pair < keys.size() / 2; ++pair)
      model_.held_out.emplace_back(keys[2 * pair], keys[2 * pair + 1]);
    if (keys.size() % 2 != 0 || !std::ranges::is_sorted(model_.held_out))
      refuse("the held-out pairs do not ascend");
  }

  void read_metapaths() {
    for (const Json& entry : parsed("metapaths")) {
      model_.settings.metapaths.push_back(entry.at("name").get<std::string>());
      model_.metapath_weights.push_back(share_in(entry));
    }
    if (optional_text("diffused_views").empty()) return;
    for (const Json& entry : parsed("diffused_views")) model_.diffused_weights.push_back(share_in(entry));
  }

  float share_in(const Json& entry) const {
    const auto weight = entry.at("weight").get<double>();
    if (weight < 0 || weight > 1) refuse("a metapath's weight is no share");
    return static_cast<float>(weight);
  }

  void read_weights() {
    constexpr std::string_view kRows = "rows.";
    while (!file_.tensors.empty()) {
      const std::string name = file_.tensors.begin()->first;
      if (!name.starts_with(kRows)) {
        model_.weights[name] = take_matrix(name);
        continue;
      }
      auto keys = take<std::vector<int64_t>>(name).value_or(std::vector<int64_t>());
      if (std::ranges::adjacent_find(keys, std::greater_equal()) != keys.end() ||
          (!keys.empty() && keys[0] < 0))
        refuse(fmt::format("{} does not ascend", shown(name)));
      model_.row_keys[name.substr(kRows.size())] = std::move(keys);
    }
    for (const SavedType& type : model_.types) {
      const auto table = model_.row_keys.find("input." + type.name);
      if (table != model_.row_keys.end() && !table->second.empty() && table->second.back() >= type.count)
        refuse(fmt::format("a row of {} names no node", shown(table->first)));
    }
    // Buffers of this width are made before the weights' shapes can be compared with the model's.
    const auto has_width = [&](const auto& entry) {
      return entry.second.rows > 0 && entry.second.columns == model_.settings.dim;
    };
    if (!model_.is_walk_model() && std::ranges::none_of(model_.weights, has_width))
      refuse("no weight is as wide as `dim`");
    if (const auto paths = model_.weights.find("paths.degrees");
        model_.settings.path_dim > 0 && (paths == model_.weights.end() || paths->second.rows == 0 ||
                                         paths->second.columns != model_.settings.path_dim))
      refuse("`paths.degrees` is not as wide as `path_dim`");
    const auto coefficients = model_.weights.find("layer1.coefficients");
    if (model_.settings.bases > 0 && !model_.relations.empty() &&
        (coefficients == model_.weights.end() ||
         std::ssize(coefficients->second.values) < model_.settings.bases))
      refuse("there are fewer coefficients than `bases`");
  }

  TensorFile file_;
  SavedModel model_;
  IdTable type_names_;
};

/// A model file is for sharing, so only the run's metrics say where on this machine it was trained.
void read_data_places(const std::filesystem::path& folder, SavedModel& model) {
  const auto metrics = nlohmann::json::parse(std::ifstream(folder / kMetricsFile), nullptr, false);
  const auto text_at = [&](const char* place) {
    const nlohmann::json::json_pointer pointer(place);
    return metrics.contains(pointer) && metrics.at(pointer).is_string()
               ? metrics.at(pointer).get<std::string>()
               : "";
  };
  // The model may have been copied into another run's folder.
  if (text_at("/config/data") != model.settings.data) return;
  if (const std::filesystem::path directory = text_at("/directory"); !directory.empty())
    model.data_path = directory / model.settings.data;
  if (const std::string way = text_at("/data_from_run"); !way.empty()) model.data_beside_run = folder / way;
}

void refuse_unfinished_run(const std::filesystem::path& folder) {
  StartedJob job;
  try {
    job = job_in(folder);
  } catch (const InputError&) {
    return;  // No run was started there.
  }
  throw InputError(
      "--model: the run in {} has not finished; wait for it or, if it was stopped, go on with `{} {}`",
      folder.string(), trainer_name(job.predicts), resume_flag(folder.string()));
}

}  // namespace

SavedModel model_in(TensorFile file, const std::string& path) {
  ModelFileReader reader(std::move(file), path);
  try {
    return reader.read();
  } catch (const nlohmann::json::exception&) {
    reader.refuse("its metadata lacks a value, or has one of the wrong kind");
  }
}

SavedModel read_model(const std::string& file_or_folder) {
  std::filesystem::path path = file_or_folder;
  std::error_code failure;
  if (std::filesystem::is_directory(path, failure)) path /= kModelFile;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  std::ifstream in;
  if (!failure) in.open(path, std::ios::binary);
  if (!in.is_open()) {
    const std::string reason = failure ? failure.message() : std::generic_category().message(errno);
    if (path.filename() == kModelFile)
      refuse_unfinished_run(path.has_parent_path() ? path.parent_path() : ".");
    throw InputError("--model: {} cannot be read ({}); give the --out folder of a finished run, or its {}",
                     path.string(), reason, kModelFile);
  }
  SavedModel model = model_in(read_safetensors(in, size, path.string()), path.string());
  read_data_places(path.parent_path(), model);
  return model;
}

}  // namespace metafuse
