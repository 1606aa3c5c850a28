#pragma once

#include "engine/graph/pair_set.h"
#include "kernels/math/random.h"

namespace metafuse {

struct DrawnNegatives {
  PairSet pairs;
  /// The nodes that had fewer free pairs than positives, so that some of their negatives are other nodes'.
  std::vector<std::int32_t> saturated;
};

/// One negative for each positive, as far as there are pairs that `taken` does not hold. It shares the
/// positive's first node (within a type, either node) where it can, and is otherwise uniform.
/// Nothing is drawn twice, so a full graph takes no longer than an empty one.
DrawnNegatives draw_link_negatives(const PairSpace& space, const PairSet& positives, const PairSet& taken,
                                   RandomSource source);

}  // namespace metafuse
