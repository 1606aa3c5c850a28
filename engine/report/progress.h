// What a run says on standard error while it works.
#pragma once

#include <chrono>
#include <mutex>
#include <set>
#include <string>

namespace metafuse {

/// A bar that redraws itself on a terminal, and occasional plain lines elsewhere. Threads may share it.
class Progress {
 public:
  explicit Progress(bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase_bar(); }

  /// Prints a line, unless it has been printed before: repeated runs have the same things to say.
  void note(const std::string& line);
  /// The same, for what bears on the results, and so is shown even to a user who asked for quiet.
  void warn(const std::string& line);
  /// May be called as often as is convenient.
  void update(double fraction_done, const std::string& status);
  void erase_bar();

 private:
  std::recursive_mutex mutex_;
  bool quiet_, on_terminal_, bar_shown_ = false;
  std::chrono::steady_clock::time_point last_update_ = std::chrono::steady_clock::now();
  std::set<std::string> noted_;
};

}  // namespace metafuse
