#include "engine/experiments/side_by_side.h"

#include "engine/experiments/device_choice.h"

namespace metafuse {

int32_t SideBySide::lane_count() const {
  constexpr int64_t kMostAtOnce = 10;
  constexpr int64_t kBytesThatFillAGpu = int64_t{4} << 30;
  const Settings& settings = experiment_.given_;
  if (settings.processes || (settings.side_by_side == 0 && !is_gpu(*experiment_.backend_))) return 0;
  // Twice the peak, since scoring may take more than training did.
  const int64_t each = 2 * static_cast<int64_t>(experiment_.backend_->peak_bytes()) + 1;
  const int64_t wanted = settings.side_by_side > 0 ? settings.side_by_side
                                                   : std::min(kMostAtOnce, 2 * kBytesThatFillAGpu / each);
  return static_cast<int32_t>(std::max<int64_t>(1, std::min(wanted, experiment_.memory_limit_ / each)) - 1);
}

void SideBySide::start() {
  if (std::exchange(has_started_, true)) return;
  const int64_t runs = experiment_.given_.repeats * experiment_.folds_;
  const int32_t count = lane_count();
  if (count == 0 || (runs == experiment_.folds_ && experiment_.search_->trials() == 1)) return;
  experiment_.progress().note(fmt::format("up to {} runs or trials go side by side", count + 1));
  most_lanes_ = count + 1;
  lanes_.emplace([this](std::stop_token stop) {
    return std::unique_ptr<Experiment>(new Experiment(experiment_, std::move(stop)));
  });
  while (lanes_->count() < count) lanes_->add_lane();
  for (int64_t index = std::max(experiment_.folds_, experiment_.index_ + 1); index < runs; ++index) {
    if (experiment_.saved_run(index)) continue;
    runs_.emplace(index, lanes_->submit([this, index](Experiment& lane) {
      lane.index_ = index;
      Scores scores = lane.search_and_run(run_);
      return FinishedRun{std::move(lane.history_), std::move(scores)};
    }));
  }
}

void SideBySide::hand_out(const Search& search) {
  if (!lanes_ || std::exchange(searched_run_, experiment_.index_) == experiment_.index_) return;
  const auto walks = std::make_shared<const std::map<int32_t, DenseMatrix>>(experiment_.walk_cache_);
  // They go before the later runs, which cannot be saved until this one has ended.
  for (int64_t trial = search.trials() - 1; trial >= search.trial(); --trial) {
    if (experiment_.saved_run(experiment_.trial_number(trial))) continue;
    trials_.emplace(trial, lanes_->submit(
                               [this, walks, index = experiment_.index_,
                                alone = search.at_trial(trial)](Experiment& lane) {
                                 lane.index_ = index;
                                 lane.walk_cache_ = *walks;
                                 Search tried = alone;
                                 lane.attempt(tried, run_);
                                 return tried;
                               },
                               true));
  }
}

template <class Result>
std::optional<Result> SideBySide::take(std::map<int64_t, std::future<Result>>& handed_out, int64_t number) {
  auto entry = handed_out.extract(number);
  if (entry.empty()) return std::nullopt;
  // This thread now only waits, so another takes its place.
  if (lanes_ && lanes_->count() < most_lanes_) lanes_->add_lane();
  while (entry.mapped().wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    experiment_.stop_if_asked();
  try {
    return entry.mapped().get();
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

std::optional<FinishedRun> SideBySide::take_run(int64_t index) { return take(runs_, index); }

std::optional<Search> SideBySide::take_trial(int64_t trial) { return take(trials_, trial); }

}  // namespace metafuse
