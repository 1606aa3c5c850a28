#pragma once

#include <algorithm>

#include "kernels/collectives.h"

namespace metafuse {

/// One rank of a job whose others are not there. Its own collectives change nothing.
class PretendProcesses final : public Processes {
 public:
  explicit PretendProcesses(Place place) : place_(place) {}

  Place in_job() const override { return place_; }
  Place on_machine() const override { return {}; }
  void sum(View<float> /*values*/) override {}
  void gather(View<float> /*values*/, std::span<const int64_t> /*starts*/) override {}
  void scatter_sums(View<float> /*values*/, std::span<const int64_t> /*starts*/) override {}
  void sum_counts(std::span<int64_t> /*counts*/) override {}
  void broadcast(std::span<std::byte> bytes) override {
    if (place_.rank > 0) std::ranges::fill(bytes, kFirstRanksByte);
  }
  void leave(int /*exit_status*/) override {}

 private:
  static constexpr std::byte kFirstRanksByte{42};

  Place place_;
};

}  // namespace metafuse
