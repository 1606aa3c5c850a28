#include "engine/experiments/complete_triples.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <numeric>

#include "engine/graph/given_links.h"
#include "engine/graph/relation_family.h"
#include "engine/report/csv_writer.h"

namespace metafuse {
namespace {

std::vector<int32_t> every_type(const Graph& graph) {
  std::vector<int32_t> types(graph.node_types.size());
  std::ranges::iota(types, 0);
  return types;
}

const std::string& link_named(const Settings& settings, const Graph& graph) {
  return settings.link.empty() ? graph.link : settings.link;
}

}  // namespace

TripleRun::TripleRun(Experiment& experiment, const TripleSplit& split, uint64_t seed)
    : experiment_(experiment),
      split_(split),
      graph_(experiment.device_graph(split.messages)),
      trainer_(experiment.backend(), experiment.settings(), seed, experiment.ranks()),
      request_(experiment.request(trainer_, graph_, every_type(split.messages))),
      model_(request_, Mode::training),
      task_(experiment.backend(), model_, split) {
  experiment.depend_on(split.validation);
  experiment.depend_on(split.test);
  experiment.train(trainer_, {model_, task_});
  model_.end_training();
}

Scores TripleRun::test_scores() {
  if (split_.test.empty()) return {};
  const auto start = std::chrono::steady_clock::now();
  model_.forward(Mode::evaluation);
  ranks_ = task_.rank_test();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  if (experiment_.is_first_run()) {
    experiment_.state(
        "mrr, hits_*: each test triple's head and tail among all entities of their type, with ties at their "
        "mean "
        "rank, filtered by all three parts; raw_*: unfiltered");
    if (const int64_t unseen = task_.unseen_in_test(); unseen > 0)
      experiment_.state(fmt::format(
          "{} test triples name an entity or a relation that training never saw; they are kept, at the rank "
          "of chance",
          unseen));
  }
  if (ReportPage* page = experiment_.page()) page->ranks = ranks_.filtered;
  Scores scores = ranking_scores(ranks_);
  scores.emplace_back("ranking_ms", taken.count());
  return scores;
}

DenseMatrix TripleRun::embeddings(int32_t type) {
  return download_embeddings(experiment_.backend(), model_, type);
}

DenseMatrix TripleRun::queries(int32_t relation) {
  DenseMatrix rows = embeddings(split_.messages.relations[relation].from);
  const std::vector<float> vector = download(experiment_.backend(), model_.relations().slice(relation, 1));
  for (size_t index = 0; index < rows.values.size(); ++index)
    rows.values[index] *= vector[index % vector.size()];
  return rows;
}

void TripleRun::save(RunFolder& folder, const std::string& link) {
  experiment_.save(folder, request_, model_, {{"task", "triple_completion"}, {"link", link}});
}

void TripleRun::write_predictions(RunFolder& folder) const {
  const std::vector<float> scores = model_.scores(task_.rows_of(split_.test));
  folder.write(kPredictionsFile, [&](std::ostream& out) {
    write_csv_row(out, {"head", "relation", "tail", "score", "head_rank", "tail_rank"});
    for (size_t index = 0; index < split_.test.size(); ++index) {
      const auto [head, relation, tail] = split_.names_of(split_.test[index]);
      write_csv_row(
          out, {head, relation, tail, std::isnan(scores[index]) ? "" : fmt::to_string(scores[index]),
                fmt::to_string(ranks_.filtered[2 * index + 1]), fmt::to_string(ranks_.filtered[2 * index])});
    }
  });
}

bool completes_triples(const Settings& settings, const Graph& graph) {
  const std::string& link = link_named(settings, graph);
  if (!is_relational(settings)) {
    if (has_own_triples(graph) || (graph.held_out && link.empty() && graph.relations.size() > 1))
      throw InputError(
          "{} is a knowledge graph, which --model {} cannot complete; use --model rgcn or --model distmult",
          graph.name, settings.model);
    return false;
  }
  if (has_held_out_links(graph)) return false;
  // A user's held-out files give no types of edge, so such a family is predicted as one relation.
  if (const auto member = first_of_predicted_family(graph, link); member && has_own_split(graph, *member))
    return false;
  if (link.empty()) return graph.held_out || graph.relations.size() != 1;
  return graph.held_out || std::ranges::contains(graph.relations, link, &Relation::family);
}

void complete_triples(Experiment& job, const Settings& settings, const Graph& graph) {
  if (settings.split && has_own_triples(graph))
    throw InputError("--split: {} has its own validation and test triples; drop the flag", graph.name);
  const std::string& link = link_named(settings, graph);
  job.repeat([&](Experiment& experiment, uint64_t seed) {
    const TripleSplit split =
        split_triples(graph, link, settings.split.value_or(LinkSplitRequest().shares), seed);
    if (experiment.is_first_run()) {
      size_t triples = 0;
      int64_t entities = 0;
      for (const Relation& relation : split.messages.relations) triples += relation.from_nodes.size();
      for (const NodeType& type : graph.node_types) entities += type.count;
      experiment.state(fmt::format(
          "data: {}; {} entities and {} relations; {} triples to train on, {} to validate on and {} to test "
          "on",
          graph.name, entities, graph.relations.size(), triples, split.validation.size(), split.test.size()));
      experiment.state("split: " + split.description);
    }
    TripleRun run(experiment, split, seed);
    Scores scores = run.test_scores();
    if (RunFolder* folder = experiment.folder_for_outputs()) {
      run.save(*folder, link);
      run.write_predictions(*folder);
    }
    return scores;
  });
}

}  // namespace metafuse
