#include "engine/predict/predictor.h"

#include <cmath>
#include <numeric>
#include <set>

#include "engine/io/messages.h"
#include "engine/layers/link_head.h"
#include "engine/models/graph_batch.h"
#include "engine/models/path_model.h"
#include "engine/models/restored.h"
#include "engine/models/triple_model.h"
#include "engine/tasks/label_prediction.h"
#include "kernels/gather_rows.h"

namespace metafuse {
namespace {

std::vector<int32_t> numbers_below(int32_t count) {
  std::vector<int32_t> numbers(count);
  std::ranges::iota(numbers, 0);
  return numbers;
}

std::vector<bool> nodes_with_edges(const Graph& graph, int32_t type) {
  std::vector<bool> linked(graph.node_types[type].count);
  for (const Relation& relation : graph.relations) {
    for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      if (relation.from == type) linked[relation.from_nodes[edge]] = true;
      if (relation.to == type) linked[relation.to_nodes[edge]] = true;
    }
  }
  return linked;
}

void ignore_progress(const std::string& /*line*/) {}

/// What stands in for the features of a node that has none and was not trained on.
const char* fallback_of(const SavedModel& model, const SavedType& type) {
  if (!model.reads_features()) return "it reads no features, and has no vector for them";
  if (type.learnt_features || is_relational(model.settings))
    return "they have no features, so zeros stand in for their learnt vectors";
  return "they have no features, so only their neighbours describe them";
}

}  // namespace

Predictor::Predictor(Backend& backend, const SavedModel& model, const PredictionData& data,
                     int64_t memory_limit)
    : model_(model),
      data_(data),
      step_(backend, 1),
      run_(backend, model.settings.seed, step_.data()),
      graph_(backend, data.messages.graph,
             {memory_limit, model.settings.max_neighbours, {model.settings.seed}}, ignore_progress),
      request_{run_, graph_, model.settings, embedded_types(), ignore_progress} {
  run_.row_keys = model.row_keys;
  request_.outputs = static_cast<int32_t>(model.labels.class_names.size());
  if (data.set) {
    run_on_graphs(*data.set);
  } else {
    run_on_nodes();
  }
  for (const auto& [type, embedded] : embedded_) {
    if (!std::ranges::all_of(embedded.vectors.values, [](float value) { return std::isfinite(value); })) {
      throw InputError(
          "{}: the embeddings of {} overflow; check the features for values far from those of training",
          data.names.name, embedded.items->name);
    }
  }
}

std::vector<int32_t> Predictor::embedded_types() const {
  if (model_.predicts_labels()) return {model_.labelled_type};
  if (model_.task == SavedTask::triples) return numbers_below(static_cast<int32_t>(model_.types.size()));
  std::set<int32_t> types;
  for (const int32_t target : model_.targets)
    types.insert({model_.relations[target].from, model_.relations[target].to});
  return {types.begin(), types.end()};
}

std::unique_ptr<Model> Predictor::build_node_model() {
  if (model_.task == SavedTask::triples) return std::make_unique<TripleModel>(request_, Mode::evaluation);
  if (is_relational(model_.settings)) return make_model(request_);
  WalkEmbeddings learnt;
  for (int32_t type = 0; type < std::ssize(model_.types); ++type) {
    if (const std::optional<DenseMatrix>& vectors = model_.types[type].learnt_features)
      learnt[type] = picked_rows(*vectors, numbers_below(graph_.host().node_types[type].count));
  }
  if (model_.is_walk_model()) {
    for (const int32_t type : request_.types) {
      if (!learnt.contains(type) || learnt[type].columns != learnt.begin()->second.columns)
        throw InputError("{}: the vectors of {} are missing; train again", model_.path,
                         model_.types[type].name);
    }
    return restore_walk_model(request_, std::move(learnt));
  }
  for (auto& [type, vectors] : learnt) graph_.learn_features(type, std::move(vectors));
  if (model_.settings.model == "gat" || model_.settings.model == "gcn") return make_model(request_);
  std::vector<MetapathShare> metapaths(model_.metapath_weights.size());
  for (size_t index = 0; index < metapaths.size(); ++index)
    metapaths[index] = {model_.settings.metapaths[index], model_.metapath_weights[index]};
  if (model_.settings.model == "magnn") return restore_magnn(request_, metapaths);
  for (const float share : model_.diffused_weights) metapaths.push_back({"", share, true});
  return restore_hmsg(request_, metapaths);
}

void Predictor::load_weights() {
  const auto& entries = run_.parameters.entries();
  size_t used = 0;
  for (const Parameters::Entry& entry : entries) {
    const auto [rows, columns] = entry.parameter.shape();
    if (rows == 0 || columns == 0) continue;
    const auto saved = model_.weights.find(entry.name);
    if (saved == model_.weights.end() || saved->second.rows != rows || saved->second.columns != columns) {
      throw InputError(
          "{}: {} should be a {} x {} matrix for this data; give data like that of training, or train again",
          model_.path, shown(entry.name), rows, columns);
    }
    ++used;
  }
  if (used != model_.weights.size())
    throw InputError("{}: some of its weights have no place in the model that it describes; train again",
                     model_.path);
  run_.parameters.allocate();
  for (const Parameters::Entry& entry : entries) {
    if (const Matrix<float> value = entry.parameter.value(); !value.empty())
      upload(run_.backend, value, model_.weights.at(entry.name).values);
  }
}

DenseMatrix Predictor::evaluate(Model& model) {
  std::optional<LabelHead> head;
  if (model_.predicts_labels()) {
    head.emplace(run_, model, model_.labelled_type, model_.labels, NodeSplit());
    head->scaling = {model_.target_means, model_.target_deviations};
  }
  load_weights();
  model.refresh();
  model.forward(Mode::evaluation);
  return head ? head->predict(model.all_task_inputs(model_.labelled_type)) : DenseMatrix();
}

DenseMatrix Predictor::rows_of(int32_t type, Matrix<const float> all) const {
  std::vector<int32_t> rows = data_.messages.numbers[type];
  // A walk model has no vector for a new node, although HERec would give it its bias.
  for (int32_t& row : rows) {
    if (model_.is_walk_model() && row >= model_.types[type].count) row = kNoRow;
  }
  return picked_rows({static_cast<int32_t>(all.rows), all.columns, download(run_.backend, all)}, rows);
}

void Predictor::run_on_nodes() {
  std::unique_ptr<Model> model = build_node_model();
  if (model_.settings.path_dim > 0) model = std::make_unique<PathModel>(request_, std::move(model));
  std::map<int32_t, LinkHead> heads;
  if (model_.task == SavedTask::links && model_.targets.size() > 1) {
    for (const int32_t target : model_.targets) {
      const SavedRelation& relation = model_.relations[target];
      heads.try_emplace(target, run_, relation.name, model->embeddings(relation.from),
                        model->embeddings(relation.to));
    }
  }
  const DenseMatrix labels = evaluate(*model);
  if (model_.predicts_labels()) labels_ = picked_rows(labels, data_.messages.numbers[model_.labelled_type]);
  for (const int32_t type : request_.types)
    embedded_[type] = {&data_.names.node_types[type], rows_of(type, model->all_embeddings(type))};
  for (auto& [target, head] : heads) {
    head.forward();
    link_ends_[target] = {rows_of(model_.relations[target].from, head.from().value),
                          rows_of(model_.relations[target].to, head.to().value)};
  }
  for (int32_t type = 0; type < std::ssize(model_.types); ++type) mark_new_nodes(type);
}

void Predictor::run_on_graphs(const GraphSet& set) {
  const std::unique_ptr<RgcnEncoder> encoder = make_graph_encoder(request_, set);
  GraphBatch batch(request_, *encoder, set, numbers_below(set.graphs.count), Mode::evaluation);
  labels_ = evaluate(batch);
  embedded_[0] = {&set.graphs, batch.unpadded_embeddings(), std::vector<bool>(set.graphs.count)};
}

void Predictor::mark_new_nodes(int32_t type) {
  const SavedType& saved = model_.types[type];
  const NodeType& nodes = data_.names.node_types[type];
  std::vector<int32_t> added;
  for (int32_t node = 0; node < nodes.count && saved.ids; ++node) {
    if (data_.messages.numbers[type][node] >= saved.count) added.push_back(node);
  }
  if (!added.empty()) {
    const bool has_features = columns_of(graph_.host().node_types[type].features) > 0;
    note(fmt::format("{} {} node(s) are new to the model, such as {}{}{}", added.size(), nodes.name,
                     shown(nodes.id(added[0])), has_features ? "" : "; ",
                     has_features ? "" : fallback_of(model_, saved)));
  }
  const auto found = embedded_.find(type);
  if (found == embedded_.end()) return;
  Embedded& embedded = found->second;
  embedded.blank.resize(nodes.count);
  // Biases may give a vector to a node that the model knows nothing of.
  const std::vector<bool> linked = nodes_with_edges(graph_.host(), type);
  const bool reads_own_row =
      columns_of(graph_.host().node_types[type].features) > 0 && model_.settings.model != "magnn";
  for (const int32_t node : added) {
    const std::span<const float> row = embedded.vectors.row(node);
    embedded.blank[node] = std::ranges::count(row, 0.0F) == std::ssize(row) ||
                           (!reads_own_row && !linked[data_.messages.numbers[type][node]]);
  }
  std::erase_if(added, [&](int32_t node) { return !embedded.blank[node]; });
  if (added.empty()) return;
  note(fmt::format("the model can say nothing of {} of them, such as {}, so they get no label or rank",
                   added.size(), shown(nodes.id(added[0]))));
}

}  // namespace metafuse
