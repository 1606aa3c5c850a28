#include "engine/experiments/predict_links.h"

#include "engine/eval/link_scores.h"
#include "engine/experiments/complete_triples.h"
#include "engine/graph/load.h"
#include "engine/graph/relation_family.h"
#include "engine/report/link_predictions.h"
#include "engine/tasks/link_prediction.h"

namespace metafuse {
namespace {

void state_protocol(Experiment& experiment, const Graph& graph, const Relation& relation,
                    const LinkSplit& split) {
  const Settings& settings = experiment.settings();
  const std::string& from = graph.node_types[relation.from].name;
  const std::string& to = graph.node_types[relation.to].name;
  experiment.state(
      fmt::format("data: {}; {} from {} to {}; {} links to train on, {} to validate on and {} to test on",
                  graph.name, relation.name, from, to, split.training.positives.size(),
                  split.validation.positives.size(), split.test.positives.size()));
  experiment.state(fmt::format("split: {}", split.description));
  if (split.test.positives.size() > 0) {
    experiment.state(fmt::format("auc, ap: the test links against {} negative pairs, pooled",
                                 split.test.negatives.size()));
    if (settings.top_k > 0) {
      experiment.state(fmt::format(
          "recall_{0}, ndcg_{0}: each {1} with a test link ranks every {2} but its training and validation "
          "links",
          settings.top_k, from, to));
    }
    experiment.state("popularity_*: the same scores for a baseline that knows only training degrees");
  }
}

/// A pair's score is the dot product of its two rows.
struct LinkVectors {
  DenseMatrix from, to;
  Scores scores;  ///< Any that are particular to the model.
};

LinkVectors train_on_pairs(Experiment& experiment, const LinkSplit& split, const Relation& relation,
                           uint64_t seed) {
  Backend& backend = experiment.backend();
  DeviceGraph device_graph = experiment.device_graph(split.messages);
  device_graph.reseed(seed);
  Trainer trainer(backend, experiment.settings(), seed);
  const ModelRequest request = experiment.request(
      trainer, device_graph,
      relation.from == relation.to ? std::vector{relation.from} : std::vector{relation.from, relation.to});
  const std::unique_ptr<Model> model = make_model(request);
  LinkPrediction task(trainer.context(), model->embeddings(relation.from), model->embeddings(relation.to),
                      split, experiment.settings().negatives);
  experiment.train(trainer, {*model, task});
  if (RunFolder* folder = experiment.folder_for_outputs())
    experiment.save(*folder, request, *model, {{"task", "link_prediction"}, {"link", relation.name}});
  return {download_embeddings(backend, *model, relation.from),
          download_embeddings(backend, *model, relation.to)};
}

LinkVectors train_on_triples(Experiment& experiment, const LinkSplit& split, int32_t relation,
                             uint64_t seed) {
  const TripleSplit triples = triples_of(split, relation);
  const Relation& ends = split.messages.relations[relation];
  TripleRun run(experiment, triples, seed);
  if (RunFolder* folder = experiment.folder_for_outputs()) run.save(*folder, ends.name);
  return {run.queries(relation), run.embeddings(ends.to), run.test_scores()};
}

}  // namespace

void predict_links(const Settings& settings) {
  Experiment experiment(settings);
  Backend& backend = experiment.backend();
  Graph graph = load_graph(settings.data);
  if (completes_triples(settings, graph)) {
    complete_triples(experiment, graph);
    return;
  }
  graph = with_family_merged(std::move(graph), settings.link);
  LinkSplitRequest wanted{.relation = link_relation(graph, settings.link),
                          .supervision_share = settings.supervision_share};
  const Relation& relation = graph.relations[wanted.relation];
  const bool within_type = relation.from == relation.to;
  if (settings.split) {
    if (has_own_split(graph, wanted.relation)) {
      throw InputError(
          "--split: {} has its own split of {}; drop the flag, or take the held-out files out of the "
          "manifest",
          graph.name, relation.name);
    }
    wanted.shares = *settings.split;
  }

  experiment.repeat([&](uint64_t seed) {
    wanted.seed = seed;
    const LinkSplit split = split_links(graph, wanted);
    if (seed == settings.seed) state_protocol(experiment, graph, relation, split);
    for (const LabelledPairs* part : {&split.training, &split.validation, &split.test}) {
      for (const Pairs* pairs : {&part->positives, &part->negatives}) {
        experiment.depend_on(pairs->from);
        experiment.depend_on(pairs->to);
      }
    }
    for (const std::string& note : split.notes) experiment.progress().warn(note);
    LinkVectors vectors = is_relational(settings) ? train_on_triples(experiment, split, wanted.relation, seed)
                                                  : train_on_pairs(experiment, split, relation, seed);
    const PairScorer scorer{vectors.from, vectors.to};
    if (RunFolder* folder = experiment.folder_for_outputs())
      write_link_predictions(*folder, relation, split, scorer);
    if (split.test.positives.size() == 0) return Scores();
    if (ReportPage* page = experiment.page()) {
      page->positive_scores = scorer(split.test.positives);
      page->negative_scores = scorer(split.test.negatives);
    }
    Scores scores = link_scores(backend, split, within_type, scorer, settings.top_k);
    for (auto& score : vectors.scores) scores.push_back(std::move(score));
    for (auto& score : popularity_scores(split, within_type, settings.top_k))
      scores.push_back(std::move(score));
    return scores;
  });
}

}  // namespace metafuse
