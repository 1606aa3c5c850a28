#include "engine/graph/node_split.h"

#include <algorithm>
#include <cmath>

#include "engine/host_random.h"

namespace metafuse {
namespace {

std::vector<Part> draw_parts(const Labels& labels, std::uint64_t seed, const std::array<double, 3>& shares) {
  std::vector<std::vector<std::int32_t>> members(labels.class_names.size());
  for (std::int32_t node = 0; node < std::ssize(labels.classes); ++node) {
    if (labels.classes[node] != kNoLabel) members[labels.classes[node]].push_back(node);
  }
  HostRandom random({.seed = seed}, Purpose::split);
  std::vector<Part> parts(labels.classes.size(), Part::test);
  for (std::vector<std::int32_t>& nodes : members) {
    std::shuffle(nodes.begin(), nodes.end(), random);
    // A small class serves training first, then the test, then validation.
    const std::int64_t count = std::ssize(nodes);
    const auto share_of = [&](double share) -> std::int64_t {
      const double exact = static_cast<double>(count) * share / (shares[0] + shares[1] + shares[2]);
      return share > 0 ? std::max(std::llround(exact), 1LL) : 0;
    };
    const std::int64_t spare = std::max<std::int64_t>(count - (shares[2] > 0 ? 2 : 1), 0);
    const std::int64_t validating = std::min(share_of(shares[1]), spare);
    const std::int64_t training =
        shares[2] > 0 ? std::min(share_of(shares[0]), 1 + spare - validating) : count - validating;
    for (std::int64_t rank = 0; rank < std::min(training + validating, count); ++rank)
      parts[nodes[rank]] = rank < training ? Part::train : Part::validation;
  }
  return parts;
}

/// At random, since the order of the nodes often follows their classes.
std::vector<Part> given_parts(const Labels& labels, std::uint64_t seed) {
  std::vector<Part> parts = labels.split;
  std::vector<std::size_t> training;
  for (std::size_t node = 0; node < parts.size(); ++node) {
    if (parts[node] == Part::train) training.push_back(node);
  }
  HostRandom random({.seed = seed}, Purpose::split);
  std::shuffle(training.begin(), training.end(), random);
  training.resize(static_cast<std::size_t>(labels.validation_share * static_cast<double>(training.size())));
  for (const std::size_t node : training) parts[node] = Part::validation;
  return parts;
}

}  // namespace

NodeSplit split_nodes(const Labels& labels, std::uint64_t seed, const std::array<double, 3>& shares) {
  const std::vector<Part> parts =
      labels.split.empty() ? draw_parts(labels, seed, shares) : given_parts(labels, seed);
  NodeSplit split;
  for (std::int32_t node = 0; node < std::ssize(parts); ++node) {
    if (labels.classes[node] == kNoLabel) continue;
    if (parts[node] == Part::train) split.train.push_back(node);
    if (parts[node] == Part::validation) split.validation.push_back(node);
    if (parts[node] == Part::test) split.test.push_back(node);
  }
  return split;
}

NodeSplit split_into_folds(const Labels& labels, std::int32_t folds, std::int32_t fold, std::uint64_t seed) {
  std::vector<std::int32_t> items;
  for (std::int32_t item = 0; item < std::ssize(labels.classes); ++item) {
    if (labels.classes[item] != kNoLabel) items.push_back(item);
  }
  HostRandom random({.seed = seed}, Purpose::split);
  std::shuffle(items.begin(), items.end(), random);
  if (labels.kind == LabelKind::numbers) {
    std::ranges::stable_sort(items, {}, [&](std::int32_t item) { return labels.values.row(item)[0]; });
    for (auto first = items.begin(); items.end() - first >= folds; first += folds)
      std::shuffle(first, first + folds, random);
  } else {
    std::ranges::stable_sort(items, {}, [&](std::int32_t item) { return labels.classes[item]; });
  }
  // Dealing them out in turn gives every fold its share of each class, however small.
  NodeSplit split;
  std::int64_t others = fold % 10;
  for (std::int64_t place = 0; place < std::ssize(items); ++place) {
    const bool tests = place % folds == fold;
    const bool validates = !tests && ++others % 10 == 0 && std::ssize(items) >= 10;
    (tests ? split.test : (validates ? split.validation : split.train)).push_back(items[place]);
  }
  for (std::vector<std::int32_t>* part : {&split.train, &split.validation, &split.test})
    std::ranges::sort(*part);
  return split;
}

}  // namespace metafuse
