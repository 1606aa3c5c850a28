#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// Lists the same edges by column, each list ascending. `edges` is filled to its capacity, and its own
/// lists may be in any order and hold repeats. It may run inside a recorded epoch.
struct Transpose {
  Csr edges;
  View<int64_t> offsets;  ///< edges.columns + 1 of them.
  View<int32_t> neighbours;
};

}  // namespace metafuse
