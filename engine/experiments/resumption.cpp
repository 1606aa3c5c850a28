#include "engine/experiments/resumption.h"

#include <fmt/format.h>

#include <atomic>

namespace metafuse {
namespace {

/// Less work than this is quicker to do again than to save.
constexpr double kSecondsWorthSaving = 1;

/// A signal handler can reach nothing else.
std::atomic<bool>& stop_flag() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

Checkpoint::Start start_of(const Settings& settings) {
  if (settings.resumes) return Checkpoint::Start::resuming;
  return settings.force ? Checkpoint::Start::replacing : Checkpoint::Start::fresh;
}

}  // namespace

StopRequests::StopRequests() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_flag() = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, &earlier_interrupt_);
  sigaction(SIGTERM, &action, &earlier_terminate_);
}

StopRequests::~StopRequests() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
}

bool StopRequests::pending() { return stop_flag(); }

Resumption::Resumption(const Settings& settings, std::string config, int64_t memory_limit, Progress& progress)
    : settings_(settings),
      progress_(progress),
      checkpoint_(settings.out,
                  {settings.predicts, std::move(config), std::filesystem::current_path(), memory_limit},
                  start_of(settings)) {}

void Resumption::save_and_stop_if_asked(const std::function<void()>& save) {
  const bool stops = StopRequests::pending();
  try {
    save();
  } catch (const std::system_error& error) {
    const std::string message =
        fmt::format("{}: no checkpoint could be written ({}); the one before it is unharmed", settings_.out,
                    error.code().message());
    if (stops) throw std::runtime_error("stopped, but " + message);
    progress_.warn(message + ", and training goes on");
  }
  last_save_ = Clock::now();
  if (stops)
    throw std::runtime_error(fmt::format("stopped and saved; go on with {}", resume_flag(settings_.out)));
}

void Resumption::stop_if_asked() {
  if (StopRequests::pending()) save_and_stop_if_asked([&] { checkpoint_.save(); });
}

const Checkpoint::Run* Resumption::tested(int64_t run) const {
  const Checkpoint::Run* saved = checkpoint_.find(run);
  return saved != nullptr && saved->scores ? saved : nullptr;
}

void Resumption::begin_training(DataChecksum data, Trainer& trainer) {
  for (const Parameters::Entry& entry : trainer.context().parameters.entries()) {
    data.add(std::vector{entry.name});
    data.add(std::vector<int64_t>{entry.parameter.value().rows, entry.parameter.value().columns});
  }
  checkpoint_.begin_training(data.value());
}

TrainingHistory Resumption::begin_run(int64_t run, Trainer& trainer) {
  const Checkpoint::Run* saved = checkpoint_.find(run);
  if (saved == nullptr || saved->state_file.empty()) return {};
  checkpoint_.restore(*saved, trainer);
  progress_.note(fmt::format("run {} goes on from epoch {}", run + 1, saved->history.losses.size()));
  return saved->history;
}

void Resumption::after_epochs(int64_t run, const TrainingHistory& history, Trainer& trainer) {
  if (StopRequests::pending() || has_passed(settings_.checkpoint_seconds))
    save_and_stop_if_asked([&] { checkpoint_.save(run, history, trainer); });
}

void Resumption::after_training(int64_t run, const TrainingHistory& history, Trainer& trainer) {
  const bool was_saved = checkpoint_.find(run) != nullptr;
  if (StopRequests::pending() || was_saved ||
      has_passed(std::min(kSecondsWorthSaving, settings_.checkpoint_seconds)))
    save_and_stop_if_asked([&] { checkpoint_.save(run, history, trainer); });
}

void Resumption::after_testing(int64_t run, const TrainingHistory& history, const Scores& scores) {
  checkpoint_.note_scores(run, history, scores);
  if (has_passed(settings_.checkpoint_seconds)) save_and_stop_if_asked([&] { checkpoint_.save(); });
}

}  // namespace metafuse
