#include "engine/eval/agreement.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace metafuse {
namespace {

struct PartitionSums {
  double entropy = 0;
  double pairs = 0;  ///< Of items that share a part.
};

/// Sums over the common refinement of two partitions; give one twice for its own.
PartitionSums partition_sums(std::span<const std::int32_t> first, std::span<const std::int32_t> second) {
  std::map<std::pair<std::int32_t, std::int32_t>, double> sizes;
  for (std::size_t i = 0; i < first.size(); ++i) ++sizes[{first[i], second[i]}];
  PartitionSums sums;
  for (const auto& [part, size] : sizes) {
    const double share = size / static_cast<double>(first.size());
    sums.entropy -= share * std::log(share);
    sums.pairs += size * (size - 1) / 2;
  }
  return sums;
}

}  // namespace

Scores agreement_scores(std::span<const std::int32_t> truth, std::span<const std::int32_t> clusters) {
  const PartitionSums a = partition_sums(truth, truth);
  const PartitionSums b = partition_sums(clusters, clusters);
  const PartitionSums joint = partition_sums(truth, clusters);
  // Equal partitions, which include every case that would divide zero by zero.
  if (joint.pairs == a.pairs && joint.pairs == b.pairs) return {{"nmi", 1}, {"ari", 1}};

  const double information = std::max(a.entropy + b.entropy - joint.entropy, 0.0);
  const auto items = static_cast<double>(truth.size());
  const double by_chance = a.pairs * b.pairs / (items * (items - 1) / 2);
  return {{"nmi", 2 * information / (a.entropy + b.entropy)},
          {"ari", (joint.pairs - by_chance) / ((a.pairs + b.pairs) / 2 - by_chance)}};
}

}  // namespace metafuse
