#pragma once

#include "kernels/view.h"

namespace metafuse {

/// Replaces each value by the sum of those before it: counts, with one spare slot, become offsets.
struct ExclusiveScan {
  View<int64_t> values;
};

}  // namespace metafuse
