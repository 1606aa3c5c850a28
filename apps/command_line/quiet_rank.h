#pragma once

#include <array>

namespace metafuse {

/// While it lasts the process prints nothing, so that a job of several ranks says each thing once.
class QuietRank {
 public:
  QuietRank();
  QuietRank(const QuietRank&) = delete;
  QuietRank& operator=(const QuietRank&) = delete;
  /// After a failure, first gives rank 0 time to report the same one and end the job.
  ~QuietRank();

 private:
  std::array<int, 2> outputs_{};
};

}  // namespace metafuse
