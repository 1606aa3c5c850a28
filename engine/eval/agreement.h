#pragma once

#include <cstdint>
#include <span>

#include "engine/eval/scores.h"

namespace metafuse {

/// How alike two partitions of the same items are, as in scikit-learn: nmi (mutual information over the
/// arithmetic mean of the entropies) and ari (the adjusted Rand index). The lists are not empty.
Scores agreement_scores(std::span<const std::int32_t> truth, std::span<const std::int32_t> clusters);

}  // namespace metafuse
