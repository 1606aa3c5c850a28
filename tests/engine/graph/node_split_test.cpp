#include "engine/graph/node_split.h"

#include <algorithm>
#include <set>

#include "tests/engine/property.h"

namespace metafuse {
namespace {

TEST(NodeSplit, IsStratifiedAndSeeded) {
  Labels labels{.class_names = {"rare", "common"}, .classes = std::vector(1000, 1)};
  std::fill_n(labels.classes.begin(), 100, 0);
  const NodeSplit split = split_nodes(labels, 5);
  for (const auto& part : {split.train, split.validation}) {
    EXPECT_EQ(part.size(), 100U);
    EXPECT_EQ(std::ranges::count_if(part, [](std::int32_t node) { return node < 100; }), 10);
  }
  EXPECT_EQ(split.train, split_nodes(labels, 5).train);
  EXPECT_NE(split.train, split_nodes(labels, 6).train);
}

TEST(NodeSplit, SmallClassesServeTrainingThenTestThenValidation) {
  const NodeSplit split = split_nodes({.class_names = {"a", "b", "c"}, .classes = {0, 1, 1, 2, 2, 2}}, 0);
  EXPECT_EQ(split.train.size(), 3U);
  EXPECT_EQ(split.test.size(), 2U);
  EXPECT_EQ(split.validation.size(), 1U);
}

TEST(NodeSplit, PartitionsTheLabelledNodesAndTrainsEveryClass) {
  EXPECT_TRUE(holds([](const std::vector<std::uint8_t>& picks, std::uint64_t seed) {
    Labels labels{.class_names = {"a", "b", "c", "d"}};
    std::multiset<std::int32_t> labelled;
    std::set<std::int32_t> untrained;
    for (const int pick : picks) {
      if (labels.classes.emplace_back(pick % 5 - 1) == kNoLabel) continue;
      labelled.insert(static_cast<std::int32_t>(labels.classes.size()) - 1);
      untrained.insert(labels.classes.back());
    }
    const NodeSplit split = split_nodes(labels, seed);
    std::multiset<std::int32_t> used;
    for (const auto& part : {split.train, split.validation, split.test})
      used.insert(part.begin(), part.end());
    for (const std::int32_t node : split.train) untrained.erase(labels.classes[node]);
    return used == labelled && untrained.empty();
  }));
}

TEST(NodeSplit, TheUsersSplitWins) {
  const NodeSplit split =
      split_nodes({{"a"}, {0, 0, kNoLabel, 0}, {Part::test, Part::train, Part::test, Part::none}}, 0);
  EXPECT_EQ(split.train, std::vector{1});
  EXPECT_TRUE(split.validation.empty());
  EXPECT_EQ(split.test, std::vector{0});
}

}  // namespace
}  // namespace metafuse
