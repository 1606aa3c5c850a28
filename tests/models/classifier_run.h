// A model and a node classifier on one back end, put together as train_nodeclf does.
#pragma once

#include "engine/eval/label_scores.h"
#include "engine/tasks/label_prediction.h"
#include "engine/train/trainer.h"

namespace metafuse {

/// Node type 0 is the labelled one.
struct ClassifierRun {
  ClassifierRun(Backend& on, const Graph& graph, Settings chosen, const NodeSplit& split)
      : backend(on),
        settings(std::move(chosen)),
        notify([this](const std::string& line) { notes += line + "\n"; }),
        device_graph(backend, graph, {INT64_MAX, settings.max_neighbours, {settings.seed}}, notify),
        trainer(backend, settings, settings.seed),
        labels(graph.node_types[0].labels.value_or(Labels())),
        model(make_model({.run = trainer.context(),
                          .graph = device_graph,
                          .settings = settings,
                          .types = {0},
                          .notify = notify,
                          .labelled = split,
                          .outputs = static_cast<int32_t>(labels.class_names.size())})),
        head(trainer.context(), *model, 0, labels, split),
        task(head, model->embeddings(0), model->embedded_nodes(0)) {
    trainer.allocate();
  }

  Parameters& parameters() { return trainer.context().parameters; }
  std::vector<float> weights() { return download(backend, parameters().values()); }
  TrainingHistory train() {
    return trainer.train({*model, task}, [](const TrainingHistory& /*so_far*/) {});
  }

  DenseMatrix predict() const { return head.predict(model->all_task_inputs(0)); }
  std::vector<int32_t> classes() const {
    const DenseMatrix predicted = predict();
    std::vector<int32_t> likeliest(predicted.rows);
    for (int32_t node = 0; node < predicted.rows; ++node)
      likeliest[node] = likeliest_class(predicted.row(node));
    return likeliest;
  }

  /// The training loss at the present weights and step, with its gradients left in parameters().
  float loss_and_gradients() {
    const Buffer<float> loss(backend, 1);
    model->refresh();
    model->forward(Mode::training);
    task.training_loss(loss.data());
    model->backward();
    return download(backend, loss.view())[0];
  }

  Backend& backend;
  Settings settings;
  std::string notes;
  Notify notify;
  DeviceGraph device_graph;
  Trainer trainer;
  Labels labels;
  std::unique_ptr<Model> model;
  LabelHead head;
  LabelTask task;
};

}  // namespace metafuse
