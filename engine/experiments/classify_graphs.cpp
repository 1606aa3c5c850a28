#include "engine/experiments/classify_graphs.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/eval/label_scores.h"
#include "engine/experiments/experiment.h"
#include "engine/experiments/label_task.h"
#include "engine/graph/drop_relations.h"
#include "engine/host_random.h"
#include "engine/models/graph_batch.h"
#include "engine/report/label_predictions.h"

namespace metafuse {
namespace {

/// Batches of nearly equal size, each ascending. They are drawn once, so that each is planned once.
std::vector<std::vector<int32_t>> draw_batches(std::vector<int32_t> graphs, int32_t most, uint64_t seed) {
  std::shuffle(graphs.begin(), graphs.end(), HostRandom({seed, 1}, Purpose::split));
  std::vector<std::vector<int32_t>> batches(ceil_div(std::ssize(graphs), most));
  for (size_t place = 0; place < graphs.size(); ++place)
    batches[place % batches.size()].push_back(graphs[place]);
  for (std::vector<int32_t>& batch : batches) std::ranges::sort(batch);
  return batches;
}

class CrossValidation {
 public:
  CrossValidation(const GraphSet& set, const Labels& labels)
      : set_(set),
        labels_(labels),
        held_out_{set.graphs.count, static_cast<int32_t>(labels.class_names.size())},
        folds_(set.graphs.count) {
    held_out_.values.resize(int64_t{held_out_.rows} * held_out_.columns);
  }

  Scores run_fold(Experiment& experiment, uint64_t seed) {
    const Settings& settings = experiment.settings();
    const int32_t fold = experiment.fold();
    const NodeSplit split = split_into_folds(labels_, settings.folds, fold, seed);
    Trainer trainer(experiment.backend(), settings, seed);
    const ModelRequest request = experiment.request(trainer, experiment.kept_device_graph(set_.joined), {});
    const std::unique_ptr<RgcnEncoder> encoder = make_graph_encoder(request, set_);
    std::deque<GraphBatch> batches;
    for (std::vector<int32_t>& graphs : draw_batches(split.train, settings.batch_size, seed))
      batches.emplace_back(request, *encoder, set_, std::move(graphs), Mode::training);
    if (!split.validation.empty())
      batches.emplace_back(request, *encoder, set_, split.validation, Mode::evaluation);
    const LabelHead head(trainer.context(), batches.front(), 0, labels_, split);
    std::deque<LabelTask> tasks;
    Schedule schedule;
    for (GraphBatch& batch : batches)
      schedule.steps.push_back(
          {&batch, &tasks.emplace_back(head, batch.embeddings(0), batch.embedded_nodes(0))});
    schedule.validation = schedule.steps.back();
    if (!split.validation.empty()) schedule.steps.pop_back();
    experiment.train(trainer, schedule);

    RunFolder* folder = experiment.folder_for_outputs();
    std::vector<int32_t> wanted = split.test;
    if (folder != nullptr) {
      wanted.resize(set_.graphs.count);
      std::ranges::iota(wanted, 0);
    }
    GraphBatch tested(request, *encoder, set_, wanted, Mode::evaluation);
    tested.forward(Mode::evaluation);
    const DenseMatrix predicted = head.predict(tested.embeddings(0).value);
    for (const int32_t graph : split.test) {
      const auto row = static_cast<int32_t>(std::ranges::lower_bound(wanted, graph) - wanted.begin());
      std::ranges::copy(predicted.row(row), held_out_.row(graph).begin());
      folds_[graph] = fmt::to_string(fold + 1);
    }
    if (folder != nullptr) save(experiment, *folder, request, tested, head);
    if (experiment.folder() != nullptr && seed == settings.seed && fold + 1 == settings.folds) {
      experiment.folder()->write(kPredictionsFile, [&](std::ostream& out) {
        write_label_predictions(out, set_.graphs, labels_, held_out_, "fold", folds_);
      });
    }
    if (ReportPage* page = experiment.page()) add_tested(*page, labels_, held_out_, split.test);
    return label_scores(labels_, held_out_, split.test);
  }

 private:
  void save(Experiment& experiment, RunFolder& folder, const ModelRequest& request, GraphBatch& all,
            const LabelHead& head) const {
    auto metadata = label_metadata("graph_classification", set_.graphs.name, labels_, head);
    metadata["graph_node_types"] = nlohmann::json(set_.type_names).dump();
    metadata["undirected"] = set_.undirected ? "true" : "false";
    experiment.save(folder, request, all, std::move(metadata));
    experiment.save_embeddings(folder, set_.graphs, all.unpadded_embeddings());
  }

  const GraphSet& set_;
  const Labels& labels_;
  DenseMatrix held_out_;  ///< Each graph's prediction by the fold that tested it.
  std::vector<std::string> folds_;
};

}  // namespace

void classify_graphs(const Settings& settings) {
  Experiment job(settings);
  GraphSet set = load_graph_set(settings.data);
  set.joined = without_relations(std::move(set.joined), settings.drop_relations);
  const std::string& name = set.joined.name;
  if (!set.graphs.labels)
    throw InputError("{}: the graphs have no labels; add a _graph_labels.txt or a _graph_attributes.txt",
                     name);
  const Labels& labels = *set.graphs.labels;
  check_learnable(name, "the graphs", labels);
  const int64_t labelled = set.graphs.count - std::ranges::count(labels.classes, kNoLabel);
  if (labelled < settings.folds)
    throw InputError("{}: {} labelled graphs cannot fill {} folds; lower --folds", name, labelled,
                     settings.folds);
  job.state(fmt::format("data: {}; {} graphs {}; {} nodes of {} types, and {} relations", name,
                        set.graphs.count, labels_in_words(labels), set.first_nodes.back(),
                        set.type_names.size(), set.joined.relations.size()));
  job.state(
      fmt::format("split: {}-fold cross-validation; each run validates on every tenth of its other graphs",
                  settings.folds));
  job.depend_on(labels);
  job.depend_on(set.first_nodes);
  // Only the first seed's predictions are written, and other seeds may run beside it.
  CrossValidation first(set, labels);
  job.repeat([&](Experiment& experiment, uint64_t seed) {
    return seed == settings.seed ? first.run_fold(experiment, seed)
                                 : CrossValidation(set, labels).run_fold(experiment, seed);
  });
}

}  // namespace metafuse
