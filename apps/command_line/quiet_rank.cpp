#include "apps/command_line/quiet_rank.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <thread>

namespace metafuse {

QuietRank::QuietRank() : outputs_{dup(STDOUT_FILENO), dup(STDERR_FILENO)} {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere < 0) return;
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

QuietRank::~QuietRank() {
  if (std::uncaught_exceptions() > 0) std::this_thread::sleep_for(std::chrono::seconds(3));
  std::fflush(stdout);
  dup2(outputs_[0], STDOUT_FILENO);
  dup2(outputs_[1], STDERR_FILENO);
  for (const int output : outputs_) close(output);
}

}  // namespace metafuse
