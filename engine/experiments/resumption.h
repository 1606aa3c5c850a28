// When a job saves its checkpoint, and how it stops on Ctrl-C.
#pragma once

#include <chrono>
#include <csignal>

#include "engine/report/progress.h"
#include "engine/train/checkpoint.h"
#include "engine/train/data_checksum.h"

namespace metafuse {

/// Makes Ctrl-C and SIGTERM a request to stop, while it lasts. A second one ends the program at once.
class StopRequests {
 public:
  StopRequests();
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;
  ~StopRequests();

  static bool pending();

 private:
  struct sigaction earlier_interrupt_{}, earlier_terminate_{};
};

class Resumption {
 public:
  Resumption(const Settings& settings, std::string config, int64_t memory_limit, Progress& progress);

  /// The limit when the job was first started, so that it chooses the same metapaths again.
  int64_t first_memory_limit() const { return checkpoint_.first_memory_limit(); }

  void listen_for_stops() { stops_.emplace(); }
  /// For work with no state to save. Throws if the user has asked to stop.
  void stop_if_asked();

  /// A run that was tested before the job was stopped, or null.
  const Checkpoint::Run* tested(int64_t run) const;
  /// Once, before the first run. Throws InputError if a resumed job's data has changed.
  void begin_training(DataChecksum data, Trainer& trainer);
  /// Puts the trainer where the run had come to, and returns its history, which is empty at the start.
  TrainingHistory begin_run(int64_t run, Trainer& trainer);
  /// Saves if it is time to, and throws after saving if the user has asked to stop.
  void after_epochs(int64_t run, const TrainingHistory& history, Trainer& trainer);
  void after_training(int64_t run, const TrainingHistory& history, Trainer& trainer);
  void after_testing(int64_t run, const TrainingHistory& history, const Scores& scores);
  void finish() { checkpoint_.remove(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool has_passed(double seconds) const {
    return std::chrono::duration<double>(Clock::now() - last_save_).count() >= seconds;
  }
  void save_and_stop_if_asked(const std::function<void()>& save);

  const Settings& settings_;
  Progress& progress_;
  Checkpoint checkpoint_;
  std::optional<StopRequests> stops_;
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace metafuse
