// What is timed: each kernel at its model's shapes, with the least work that any schedule must do for it.
#pragma once

#include "tests/reference/trial.h"

namespace metafuse::bench {

struct Work {
  int64_t edges = 0;
  int64_t flops = 0;  ///< The multiplications and additions of the sums; not scores, exp or masks.
  int64_t bytes = 0;  ///< Every input read once and every output written once.
};

struct Workload {
  std::string name;
  std::function<Work(reference::Trial&)> set_up;
  bool in_epoch = true;  ///< Otherwise it may allocate and wait, and so cannot be recorded.
};

/// Each graph has about 25 edges for each of `nodes`; the near-dense one packs them among fewer nodes.
std::vector<Workload> workloads(int32_t nodes);

}  // namespace metafuse::bench
