// Knowledge-graph completion, with R-GCN and DistMult or with DistMult alone.
#pragma once

#include "engine/experiments/experiment.h"
#include "engine/tasks/triple_completion.h"

namespace metafuse {

/// One run, which the constructor trains. The split outlives it.
class TripleRun {
 public:
  TripleRun(Experiment& experiment, const TripleSplit& split, uint64_t seed);

  /// Ranks the test triples, and prints the protocol if this is the first run.
  Scores test_scores();
  const TripleRanks& test_ranks() const { return ranks_; }

  DenseMatrix embeddings(int32_t type);
  /// The embeddings of a relation's first type, times its vector: a score is then a dot product.
  DenseMatrix queries(int32_t relation);

  /// Writes the model and its embeddings. `link` is what was predicted, or empty for every relation.
  void save(RunFolder& folder, const std::string& link);
  /// predictions.csv, after test_scores: each test triple's score and filtered ranks.
  void write_predictions(RunFolder& folder) const;

 private:
  Experiment& experiment_;
  const TripleSplit& split_;
  DeviceGraph graph_;
  Trainer trainer_;
  ModelRequest request_;
  TripleModel model_;
  TripleCompletion task_;
  TripleRanks ranks_;
};

/// Whether the settings and the graph ask for this, and not for the links of one relation.
bool completes_triples(const Settings& settings, const Graph& graph);

void complete_triples(Experiment& job, const Settings& settings, const Graph& graph);

}  // namespace metafuse
