// Later runs and trials, which are wanted only for their scores, on threads and back ends of their own.
#pragma once

#include "engine/experiments/experiment.h"
#include "engine/experiments/lanes.h"

namespace metafuse {

struct FinishedRun {
  TrainingHistory history;
  Scores scores;
};

class SideBySide {
 public:
  SideBySide(Experiment& experiment, const Experiment::Run& run) : experiment_(experiment), run_(run) {}

  /// Once the first epoch has shown what a run takes, opens the lanes and hands out the later runs.
  void start();
  /// Hands out the trials from the one in hand on, once in a run.
  void hand_out(const Search& search);

  /// Each waits for what was handed out. It gives nothing for what was not, or found no memory in its lane.
  std::optional<FinishedRun> take_run(int64_t index);
  /// The search that it gives holds this trial alone.
  std::optional<Search> take_trial(int64_t trial);

 private:
  int32_t lane_count() const;
  template <class Result>
  std::optional<Result> take(std::map<int64_t, std::future<Result>>& handed_out, int64_t number);

  Experiment& experiment_;
  const Experiment::Run& run_;
  bool has_started_ = false;
  int32_t most_lanes_ = 0;
  int64_t searched_run_ = -1;
  std::map<int64_t, std::future<FinishedRun>> runs_;
  std::map<int64_t, std::future<Search>> trials_;
  std::optional<Lanes<Experiment>> lanes_;
};

}  // namespace metafuse
