#include "engine/experiments/classify_nodes.h"

#include <fmt/format.h>

#include "engine/eval/embedding.h"
#include "engine/eval/label_scores.h"
#include "engine/experiments/experiment.h"
#include "engine/experiments/label_task.h"
#include "engine/graph/drop_relations.h"
#include "engine/graph/load.h"
#include "engine/inspect/label_leaks.h"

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
  check_learnable(graph.name, graph.node_types[matches[0].index].name, matches[0].labels);
  return matches[0];
}

Scores test_embedding_scores(const DenseMatrix& embeddings, const Labels& labels,
                             const std::vector<int32_t>& nodes, uint64_t seed, int threads) {
  std::vector<int32_t> truth;
  DenseMatrix tested{static_cast<int32_t>(nodes.size()), embeddings.columns};
  tested.values.reserve(nodes.size() * tested.columns);
  for (const int32_t node : nodes) {
    truth.push_back(labels.classes[node]);
    tested.values.insert(tested.values.end(), embeddings.row(node).begin(), embeddings.row(node).end());
  }
  return embedding_scores(tested, truth, seed, threads);
}

}  // namespace

void classify_nodes(const Settings& given) {
  Experiment job(given);
  const Graph graph = without_relations(load_graph(given.data), given.drop_relations);
  const LabelledType target = labelled_type(graph, given.target);
  const NodeType& nodes = graph.node_types[target.index];

  if (given.split && !target.labels.split.empty())
    throw InputError("--split: {} has its own split of {}; drop the flag", graph.name, nodes.name);
  const std::array<double, 3> shares = given.split.value_or(kNodeShares);

  job.repeat([&](Experiment& experiment, uint64_t seed) {
    const Settings& settings = experiment.settings();
    Backend& backend = experiment.backend();
    const NodeSplit split = split_nodes(target.labels, seed, shares);
    if (split.test.empty() && target.labels.split.empty() && shares[2] > 0) {
      throw InputError(
          "{}: no two {} nodes share a class; the labels file holds one class for each node, and no ids",
          graph.name, nodes.name);
    }
    if (seed == settings.seed) {
      experiment.state(
          fmt::format("data: {}; {} {} nodes {}; {} to train on, {} to validate on and {} to test on",
                      graph.name, nodes.count, nodes.name, labels_in_words(target.labels), split.train.size(),
                      split.validation.size(), split.test.size()));
      for (const std::string& line : leak_warnings(graph, target.index, split.train))
        experiment.progress().warn(line);
    }
    DeviceGraph& device_graph = experiment.kept_device_graph(graph);
    device_graph.reseed(seed);
    Trainer trainer(backend, settings, seed, experiment.ranks());
    ModelRequest request = experiment.request(trainer, device_graph, {target.index});
    request.labelled = {split.train, split.validation};
    request.outputs = static_cast<int32_t>(target.labels.class_names.size());
    const std::unique_ptr<Model> model = make_model(request);
    const Activation embeddings = model->embeddings(target.index);
    const LabelHead head(trainer.context(), *model, target.index, target.labels, split);
    LabelTask task(head, embeddings, model->embedded_nodes(target.index), model->has_own_rows());
    experiment.train(trainer, {*model, task});

    const DenseMatrix predicted = head.predict(model->all_task_inputs(target.index));
    if (RunFolder* folder = experiment.folder_for_outputs()) {
      experiment.save(*folder, request, *model,
                      label_metadata("node_classification", nodes.name, target.labels, head));
      write_predictions(*folder, nodes, split, predicted);
    }
    if (ReportPage* page = experiment.page()) add_tested(*page, target.labels, predicted, split.test);
    Scores scores = label_scores(target.labels, predicted, split.test);
    if (const Scores validated = label_scores(target.labels, predicted, split.validation); !validated.empty())
      scores.emplace_back("validation_" + validated.front().first, validated.front().second);
    if (target.labels.kind != LabelKind::one_class) return scores;
    for (auto& score : test_embedding_scores(download_embeddings(backend, *model, target.index),
                                             target.labels, split.test, seed, settings.threads))
      scores.push_back(std::move(score));
    return scores;
  });
}

}  // namespace metafuse
