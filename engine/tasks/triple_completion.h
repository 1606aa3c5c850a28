#pragma once

#include "engine/eval/triple_ranking.h"
#include "engine/graph/triple_split.h"
#include "engine/models/triple_model.h"
#include "engine/tasks/task.h"

namespace metafuse {

/// Trains on the model's own samples. The validation loss is one minus the MRR of the validation triples,
/// filtered by those and the training ones, so the test triples change no weight.
class TripleCompletion final : public Task {
 public:
  /// The model and the split outlive the task.
  TripleCompletion(Backend& backend, const TripleModel& model, const TripleSplit& split);

  float rank_weight(const Ranks& /*ranks*/) const override { return model_.sample_fraction(); }
  void training_loss(float* loss) override;
  bool has_validation() const override { return !split_.validation.empty(); }
  bool validation_waits() const override { return true; }
  void validation_loss(float* loss) override;

  /// Follows an evaluation pass. Filtered by all three parts.
  TripleRanks rank_test() const;
  /// The test triples whose entities or relation training never saw.
  int64_t unseen_in_test() const;

  /// In the model's rows, with kNoRow for what it does not know.
  std::vector<Triple> rows_of(const std::vector<Fact>& facts) const;

 private:
  TripleRanking ranking_of(const std::vector<Fact>& asked, const std::vector<Fact>& also_known) const;

  Backend& backend_;
  const TripleModel& model_;
  const TripleSplit& split_;
  TripleRanking validation_;
};

}  // namespace metafuse
