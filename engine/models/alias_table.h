#pragma once

#include <span>
#include <vector>

#include "kernels/skip_gram.h"

namespace metafuse {

/// A table that draws each index in proportion to its weight. Some weight is above zero.
std::vector<AliasSlot> alias_table(std::span<const double> weights);

}  // namespace metafuse
