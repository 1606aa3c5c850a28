#include "engine/experiments/classify_nodes.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/eval/classification.h"
#include "engine/eval/embedding.h"
#include "engine/experiments/experiment.h"
#include "engine/graph/load.h"
#include "engine/tasks/node_classification.h"

namespace metafuse {
namespace {

struct LabelledType {
  int32_t index;
  const Labels& labels;
};

LabelledType labelled_type(const Graph& graph, const std::string& wanted) {
  std::vector<LabelledType> matches;
  std::vector<std::string> names;
  for (int32_t index = 0; index < std::ssize(graph.node_types); ++index) {
    const NodeType& type = graph.node_types[index];
    if (!type.labels) continue;
    names.push_back(type.name);
    if (wanted.empty() || wanted == type.name) matches.push_back({index, *type.labels});
  }
  if (names.empty()) throw InputError("{}: no node type has labels; give one a `labels:` file", graph.name);
  if (matches.size() != 1) {
    throw InputError("{}: the node types with labels are {}; choose one with --target", graph.name,
                     fmt::join(names, ", "));
  }
  if (matches[0].labels.class_names.size() < 2) {
    throw InputError("{}: the labels of {} have fewer than two classes, so there is nothing to learn",
                     graph.name, graph.node_types[matches[0].index].name);
  }
  return matches[0];
}

Scores test_scores(const DenseMatrix& embeddings, const ClassPredictions& predictions, const Labels& labels,
                   const std::vector<int32_t>& nodes, uint64_t seed, int threads) {
  std::vector<int32_t> truth;
  std::vector<int32_t> predicted;
  DenseMatrix tested{static_cast<int32_t>(nodes.size()), embeddings.columns};
  tested.values.reserve(nodes.size() * tested.columns);
  for (const int32_t node : nodes) {
    truth.push_back(labels.classes[node]);
    predicted.push_back(predictions.classes[node]);
    const auto row = embeddings.values.begin() + int64_t{node} * embeddings.columns;
    tested.values.insert(tested.values.end(), row, row + embeddings.columns);
  }
  Scores scores = classification_scores(truth, predicted);
  for (auto& score : embedding_scores(tested, truth, seed, threads)) scores.push_back(std::move(score));
  return scores;
}

}  // namespace

void classify_nodes(const Settings& settings) {
  Experiment experiment(settings);
  Backend& backend = experiment.backend();
  const Graph graph = load_graph(settings.data);
  const LabelledType target = labelled_type(graph, settings.target);
  const NodeType& nodes = graph.node_types[target.index];
  DeviceGraph device_graph = experiment.device_graph(graph);

  experiment.repeat([&](uint64_t seed) {
    const NodeSplit split = split_nodes(target.labels, seed);
    if (split.test.empty() && target.labels.split.empty()) {
      throw InputError(
          "{}: no two {} nodes share a class; the labels file holds one class for each node, and no ids",
          graph.name, nodes.name);
    }
    if (seed == settings.seed) {
      fmt::print("data: {}; {} {} nodes in {} classes; {} to train on, {} to validate on and {} to test on\n",
                 graph.name, nodes.count, nodes.name, target.labels.class_names.size(), split.train.size(),
                 split.validation.size(), split.test.size());
      std::fflush(stdout);
    }
    device_graph.reseed(seed);
    Trainer trainer(backend, settings, seed);
    const ModelRequest request = experiment.request(trainer, device_graph, {target.index});
    const std::unique_ptr<Model> model = make_model(request);
    NodeClassification task(trainer.context(), model->embeddings(target.index), target.labels, split);
    experiment.train(trainer, *model, task);

    const ClassPredictions predictions = task.predict();
    const DenseMatrix embeddings = download_embeddings(backend, *model, target.index);
    if (RunFolder* folder = experiment.folder_for_outputs()) {
      experiment.save(*folder, request, *model,
                      {{"task", "node_classification"},
                       {"target", nodes.name},
                       {"classes", nlohmann::json(target.labels.class_names).dump()}});
      write_predictions(*folder, nodes, split, predictions.classes, predictions.probabilities);
    }
    return test_scores(embeddings, predictions, target.labels, split.test, seed, settings.threads);
  });
}

}  // namespace metafuse
