// The shapes of MAGNN's operations, each with its backward pass.
#pragma once

#include "tests/reference/trial.h"

namespace metafuse::reference {

struct RotateCase {
  int32_t rows = 0, width = 2;
  Write write = Write::assign;
  float angle_size = 4;

  void set_up(Trial& trial) const;
};

struct InstanceCase {
  /// An instance for each edge. It ends at that row and starts at one of the target's own, and a few of a
  /// target's instances share each row between.
  HostCsr ends;
  int32_t length = 3, width = 64, heads = 8;
  float dropout = 0.5F;
  bool training = true;
  float score_size = 1;
  Layout layout;

  void set_up(Trial& trial) const;
};

}  // namespace metafuse::reference
