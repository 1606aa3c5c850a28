#include "engine/report/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "engine/io/messages.h"

namespace metafuse {

Progress::Progress(bool quiet) : quiet_(quiet), on_terminal_(isatty(STDERR_FILENO) == 1) {}

void Progress::note(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (quiet_ || !noted_.insert(line).second) return;
  erase_bar();
  fmt::print(stderr, "{}\n", line);
}

void Progress::warn(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (!noted_.insert(line).second) return;
  erase_bar();
  metafuse::note(line);
}

void Progress::update(double fraction_done, const std::string& status) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (quiet_ || now - last_update_ < std::chrono::milliseconds(on_terminal_ ? 100 : 5000)) return;
  last_update_ = now;
  if (!on_terminal_) {
    fmt::print(stderr, "{}\n", status);
    return;
  }
  constexpr int kBarWidth = 16;
  const std::string filled(static_cast<size_t>(fraction_done * kBarWidth), '#');
  std::string line = fmt::format("[{:-<{}}] {}", filled, kBarWidth, status);
  // A line that wraps cannot be redrawn.
  if (winsize window{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line = line.substr(0, window.ws_col - 1U);
  }
  fmt::print(stderr, "\r{}\033[K", line);
  bar_shown_ = true;
}

void Progress::erase_bar() {
  const std::scoped_lock lock(mutex_);
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

}  // namespace metafuse
