#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/graph/graph.h"

namespace metafuse {

/// Labelled nodes only, each list ascending.
struct NodeSplit {
  std::vector<std::int32_t> train, validation, test;
};

/// Training, validation and test, as in the HMSG paper.
inline constexpr std::array<double, 3> kNodeShares{1, 1, 8};

/// The user's split if there is one, else seeded shares of each class. Every class gets a
/// training node. `validation` and `test` are empty if the user's split or too few nodes leave them so.
NodeSplit split_nodes(const Labels& labels, std::uint64_t seed,
                      const std::array<double, 3>& shares = kNodeShares);

/// One run of seeded cross-validation, stratified by class or by the size of the first number. The test items
/// are one fold, and a tenth of the others validate.
NodeSplit split_into_folds(const Labels& labels, std::int32_t folds, std::int32_t fold, std::uint64_t seed);

}  // namespace metafuse
