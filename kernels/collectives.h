// What the ranks of a job do together. Every rank makes the same calls, in the same order.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/view.h"

namespace metafuse {

/// On one back end's memory, in order with its operations. `starts` cuts the values into a stretch for each
/// rank, and ends with their number.
class Collectives {
 public:
  Collectives() = default;
  Collectives(const Collectives&) = delete;
  Collectives& operator=(const Collectives&) = delete;
  virtual ~Collectives() = default;

  /// Every rank gets the same sums.
  virtual void sum(View<float> values) = 0;
  /// Every rank gets each stretch from its owner.
  virtual void gather(View<float> values, std::span<const int64_t> starts) = 0;
  /// Each rank gets the sums of its own stretch, and keeps its other values.
  virtual void scatter_sums(View<float> values, std::span<const int64_t> starts) = 0;
};

/// The job's processes, whose collectives are on the host's memory.
class Processes : public Collectives {
 public:
  struct Place {
    int32_t rank = 0, count = 1;
  };

  virtual Place in_job() const = 0;
  virtual Place on_machine() const = 0;
  virtual void sum_counts(std::span<int64_t> counts) = 0;
  /// From the first rank.
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  /// Waits for the others or, after a failure, ends them.
  virtual void leave(int exit_status) = 0;
};

}  // namespace metafuse
