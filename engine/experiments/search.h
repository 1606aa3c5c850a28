// The trials of one run, among which its validation loss chooses: drawn hyper-parameters, and any
// alternatives that the model offers.
#pragma once

#include "engine/eval/scores.h"
#include "engine/train/trainer.h"

namespace metafuse {

/// What --search-over may name.
std::vector<std::string> searchable_flags();

class Search {
 public:
  Search(const Settings& given, uint64_t seed);

  /// Those of the trial in hand or, after the last, of the best.
  Settings settings() const;
  /// Which of a model's alternatives, likewise. A model offers the same ones each time.
  int32_t choose(const std::vector<std::string>& alternatives);
  /// What sets them apart from the others, for people.
  std::string description() const;
  /// The values that were searched for, as a run's figures.
  Scores chosen_values() const;

  int64_t trial() const { return next_; }
  int64_t trials() const { return draws_ * std::max<int64_t>(std::ssize(alternatives_), 1); }
  /// Whether the model that was last built is on trial, and so must not be tested.
  bool is_trying() const { return trials() > 1 && next_ < trials(); }
  /// A search that stands at a later trial, and has recorded none.
  Search at_trial(int64_t later) const;
  /// Settles on the first trial, untried.
  void give_up() { next_ = trials(); }

  /// Ends the trial. `history` is empty if it diverged, and `weights` is called only if it is the best so
  /// far.
  void record(const TrainingHistory& history, const std::function<std::vector<float>()>& weights);
  /// The best trial's. The weights are empty if they were not at hand.
  const TrainingHistory& best_history() const { return best_history_; }
  std::vector<float> take_best_weights() { return std::move(best_weights_); }

 private:
  int64_t in_hand() const { return next_ < trials() ? next_ : best_; }
  int64_t alternative_count() const { return trials() / draws_; }

  Settings given_;
  uint64_t seed_;
  int64_t draws_, next_ = 0, best_ = 0;
  std::vector<std::string> alternatives_;
  TrainingHistory best_history_;
  std::vector<float> best_weights_;
};

}  // namespace metafuse
