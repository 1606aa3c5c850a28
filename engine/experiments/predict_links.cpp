#include "engine/experiments/predict_links.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/eval/link_scores.h"
#include "engine/experiments/complete_triples.h"
#include "engine/graph/drop_relations.h"
#include "engine/graph/load.h"
#include "engine/graph/relation_family.h"
#include "engine/report/link_predictions.h"
#include "engine/tasks/link_objective.h"

namespace metafuse {
namespace {

void state_protocol(Experiment& experiment, const Graph& graph, const LinkSplit& split) {
  const Relation& relation = graph.relations[split.relation];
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
    if (split.hgb) experiment.state("hgb_mrr: each source's best test link among its own test pairs");
    if (settings.top_k > 0) {
      experiment.state(fmt::format(
          "recall_{0}, ndcg_{0}: each {1} with a test link ranks every {2} but its training and validation "
          "links",
          settings.top_k, from, to));
    }
    experiment.state("popularity_*: the same scores for a baseline that knows only training degrees");
  }
}

struct TrainedLinks {
  /// For each target, its two ends' vectors: a pair's score is the dot product of its two rows.
  std::vector<std::pair<DenseMatrix, DenseMatrix>> vectors;
  Scores scores;  ///< Any that are particular to the model.
};

DenseMatrix downloaded_rows(Backend& backend, Matrix<const float> rows) {
  return {static_cast<int32_t>(rows.rows), rows.columns, download(backend, rows)};
}

TrainedLinks train_on_pairs(Experiment& experiment, const std::vector<LinkSplit>& splits, uint64_t seed) {
  Backend& backend = experiment.backend();
  const Graph& messages = splits.front().messages;
  std::vector<int32_t> types;
  std::vector<std::string> names;
  for (const LinkSplit& split : splits) {
    const Relation& relation = messages.relations[split.relation];
    names.push_back(relation.name);
    for (const int32_t type : {relation.from, relation.to}) {
      if (!std::ranges::contains(types, type)) types.push_back(type);
    }
  }
  DeviceGraph device_graph = experiment.device_graph(messages);
  device_graph.reseed(seed);
  Trainer trainer(backend, experiment.settings(), seed, experiment.ranks());
  const ModelRequest request = experiment.request(trainer, device_graph, types);
  const LinkObjective objective(request, splits);
  Model& model = objective.model();
  experiment.train(trainer, {model, objective.task()});

  TrainedLinks trained;
  std::map<std::string, std::string> saved{{"task", "link_prediction"}};
  if (splits.size() == 1) {
    trained.vectors.emplace_back(download_embeddings(backend, model, types.front()),
                                 download_embeddings(backend, model, types.back()));
    saved["link"] = names.front();
  } else {
    for (std::size_t target = 0; target < splits.size(); ++target) {
      LinkHead& head = objective.head(target);
      head.forward();
      trained.vectors.emplace_back(downloaded_rows(backend, head.from().value),
                                   downloaded_rows(backend, head.to().value));
    }
    saved["links"] = nlohmann::ordered_json(names).dump();
  }
  if (RunFolder* folder = experiment.folder_for_outputs()) experiment.save(*folder, request, model, saved);
  return trained;
}

TrainedLinks train_on_triples(Experiment& experiment, const std::vector<LinkSplit>& splits, uint64_t seed) {
  const TripleSplit triples = triples_of(splits);
  const std::vector<Relation>& relations = triples.messages.relations;
  TripleRun run(experiment, triples, seed);
  if (RunFolder* folder = experiment.folder_for_outputs())
    run.save(*folder, splits.size() == 1 ? relations[splits.front().relation].name : "");
  TrainedLinks trained;
  for (const LinkSplit& split : splits)
    trained.vectors.emplace_back(run.queries(split.relation), run.embeddings(relations[split.relation].to));
  trained.scores = run.test_scores();
  return trained;
}

/// The means over the targets that have test links and, if there are several, each one's auc.
Scores mean_link_scores(Experiment& experiment, const std::vector<LinkSplit>& splits,
                        const std::vector<PairScorer>& scorers, const Scores& of_model) {
  const auto tested =
      std::ranges::count_if(splits, [](const LinkSplit& split) { return split.test.positives.size() > 0; });
  const int32_t k = experiment.settings().top_k;
  Scores means;
  Scores of_each;
  for (std::size_t target = 0; target < splits.size(); ++target) {
    const LinkSplit& split = splits[target];
    if (split.test.positives.size() == 0) continue;
    const Relation& relation = splits.front().messages.relations[split.relation];
    if (ReportPage* page = experiment.page()) {
      std::ranges::copy(scorers[target](split.test.positives), std::back_inserter(page->positive_scores));
      std::ranges::copy(scorers[target](split.test.negatives), std::back_inserter(page->negative_scores));
    }
    Scores scores =
        link_scores(experiment.backend(), split, relation.from == relation.to, scorers[target], k);
    if (tested > 1) of_each.emplace_back("auc." + relation.name, scores.front().second);
    scores.insert(scores.end(), of_model.begin(), of_model.end());
    for (auto& score : popularity_scores(split, relation.from == relation.to, k))
      scores.push_back(std::move(score));
    means.resize(scores.size());
    for (std::size_t index = 0; index < scores.size(); ++index)
      means[index] = {scores[index].first,
                      means[index].second + scores[index].second / static_cast<double>(tested)};
  }
  means.insert(means.end(), of_each.begin(), of_each.end());
  return means;
}

}  // namespace

void predict_links(const Settings& settings) {
  Experiment job(settings);
  Graph graph = without_relations(load_graph(settings.data), settings.drop_relations);
  job.hold_out_from(graph);
  if (completes_triples(settings, graph)) {
    complete_triples(job, settings, graph);
    return;
  }
  if (is_relational(settings) && first_of_predicted_family(graph, settings.link))
    job.progress().warn("held-out files give no types of edge, so the types are merged into one relation");
  graph = with_family_merged(std::move(graph), settings.link);
  const std::vector<int32_t> targets = link_targets(graph, settings.link);
  LinkSplitRequest wanted{.supervision_share = settings.supervision_share};
  if (settings.split) {
    if (has_own_split(graph, targets.front())) {
      throw InputError(
          "--split: {} has its own split of {}; drop the flag, or take the held-out files out of the "
          "manifest",
          graph.name, graph.relations[targets.front()].name);
    }
    wanted.shares = *settings.split;
  }

  job.repeat([&](Experiment& experiment, uint64_t seed) {
    LinkSplitRequest seeded = wanted;
    seeded.seed = seed;
    const std::vector<LinkSplit> splits = split_links(graph, targets, seeded);
    if (seed == settings.seed && splits.size() > 1)
      experiment.state(fmt::format(
          "{} relations share one encoder; the scores are their means, and the ROC curve pools them",
          splits.size()));
    for (const LinkSplit& split : splits) {
      if (seed == settings.seed) state_protocol(experiment, graph, split);
      for (const std::string& note : split.notes) experiment.progress().warn(note);
      for (const LabelledPairs* part : {&split.training, &split.validation, &split.test}) {
        for (const Pairs* pairs : {&part->positives, &part->negatives}) {
          experiment.depend_on(pairs->from);
          experiment.depend_on(pairs->to);
        }
      }
    }
    const TrainedLinks trained = is_relational(settings) ? train_on_triples(experiment, splits, seed)
                                                         : train_on_pairs(experiment, splits, seed);
    std::vector<PairScorer> scorers;
    scorers.reserve(splits.size());
    for (const auto& [from, to] : trained.vectors) scorers.push_back({from, to});
    if (RunFolder* folder = experiment.folder_for_outputs()) write_link_predictions(*folder, splits, scorers);
    return mean_link_scores(experiment, splits, scorers, trained.scores);
  });
}

}  // namespace metafuse
