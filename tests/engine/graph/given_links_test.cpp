#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "engine/eval/link_scores.h"
#include "engine/graph/two_hop_negatives.h"

namespace metafuse {
namespace {

Relation tested_relation(const char* name, std::int32_t from, std::int32_t to,
                         const std::vector<NodePair>& edges, const std::vector<NodePair>& test = {}) {
  const Pairs pairs = as_columns(edges);
  Relation relation{.name = name, .from = from, .to = to, .from_nodes = pairs.from, .to_nodes = pairs.to};
  if (!test.empty()) relation.held_out = HeldOutLinks{.test = as_columns(test), .hgb = true};
  return relation;
}

std::vector<NodePair> scattered_pairs(int count, unsigned nodes, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<NodePair> pairs(count);
  for (NodePair& pair : pairs)
    pair = {static_cast<int>(random() % nodes), static_cast<int>(random() % nodes)};
  return pairs;
}

PairSet undirected_set(const std::vector<std::int32_t>& from, const std::vector<std::int32_t>& to) {
  return set_of(PairSpace{.within_type = true}.pairs(from, to));
}
PairSet undirected_set(const Pairs& pairs) { return undirected_set(pairs.from, pairs.to); }

TEST(GivenLinks, NoHeldOutPairOfAnyTargetReachesAModelEitherWay) {
  const std::vector<NodePair> viewed = scattered_pairs(600, 100, 1);
  std::vector<NodePair> reversed_pairs = viewed;
  for (NodePair& pair : reversed_pairs) std::swap(pair.from, pair.to);
  const Graph graph{
      .node_types = {{.name = "product", .count = 100}},
      .relations = {
          tested_relation("viewed", 0, 0, viewed, {reversed_pairs.begin(), reversed_pairs.begin() + 50}),
          tested_relation("copy", 0, 0, reversed_pairs),
          tested_relation("bought", 0, 0, scattered_pairs(600, 100, 2), {viewed.end() - 50, viewed.end()})}};
  ASSERT_EQ(link_targets(graph, ""), (std::vector{0, 2}));
  EXPECT_EQ(link_targets(graph, "copy"), std::vector{1});
  const std::vector<LinkSplit> splits = split_links(graph, {0, 2}, {.seed = 1});
  PairSet visible;
  for (const Relation& relation : splits[0].messages.relations) {
    EXPECT_FALSE(relation.held_out.has_value());
    visible = united(visible, undirected_set(relation.from_nodes, relation.to_nodes));
  }
  for (const LinkSplit& split : splits) visible = united(visible, undirected_set(split.training.positives));
  EXPECT_GT(visible.size(), 800);
  for (const LinkSplit& split : splits) {
    EXPECT_NEAR(split.validation.positives.size(), 40, 20);
    EXPECT_EQ(split.test.negatives.from, split.test.positives.from);
    EXPECT_TRUE(shared_pairs(undirected_set(split.test.positives), visible).empty());
    EXPECT_TRUE(shared_pairs(undirected_set(split.validation.positives), visible).empty());
  }
  const LinkSplit other_seed = split_links(graph, {0, 2}, {.seed = 2})[0];
  EXPECT_EQ(other_seed.test.negatives.to, splits[0].test.negatives.to);
  EXPECT_NE(other_seed.validation.positives.to, splits[0].validation.positives.to);
}

TEST(GivenLinks, EachNodeKeepsItsFirstLinkAndABipartiteGraphGetsUniformNegatives) {
  std::vector<NodePair> edges(200);
  for (int node = 0; node < 200; ++node) edges[node] = {node, node};
  const Graph graph{.node_types = {{.name = "user", .count = 200}, {.name = "item", .count = 200}},
                    .relations = {tested_relation("buys", 0, 1, edges, {{0, 1}})}};
  const LinkSplit split = split_links(graph, {});
  EXPECT_EQ(split.training.positives.size(), 200);
  EXPECT_EQ(split.test.negatives.from, std::vector{0});
  EXPECT_NE(split.notes.at(0).find("uniform"), std::string::npos);
}

TEST(GivenLinks, MasksAreTheSplit) {
  Graph graph{.node_types = {{.name = "user", .count = 9}},
              .relations = {tested_relation("knows", 0, 0, {{0, 1}, {1, 0}, {1, 2}, {2, 3}, {3, 4}})}};
  graph.relations[0].held_out =
      HeldOutLinks{.validation = as_columns({{0, 1}, {1, 2}}), .test = as_columns({{1, 0}})};
  const LinkSplit split = split_links(graph, {});
  EXPECT_EQ(undirected_set(split.training.positives), (PairSet{{2, 3}, {3, 4}}));
  EXPECT_EQ(undirected_set(split.validation.positives), (PairSet{{1, 2}}));
  EXPECT_EQ(undirected_set(split.test.positives), (PairSet{{0, 1}}));
  EXPECT_FALSE(split.hgb);
}

TEST(TwoHopNegatives, AreUniformOverNodesAndNotOverWalks) {
  // Each user is in both clubs. The first likes items 0 to 299, and the second 0 to 149 again.
  constexpr int kUsers = 4000;
  std::vector<NodePair> members;
  std::vector<NodePair> likes(450);
  PairSet test;
  for (int user = 0; user < kUsers; ++user) {
    members.insert(members.end(), {{user, 0}, {user, 1}});
    test.push_back({user, 0});
  }
  for (int item = 0; item < 450; ++item) likes[item] = {item / 300, item % 300};
  const Graph graph{
      .node_types = {{.count = kUsers}, {.count = 2}, {.count = 400}},
      .relations = {tested_relation("buys", 0, 2, {}, test), tested_relation("in", 0, 1, members),
                    tested_relation("likes", 1, 2, likes)}};
  const Pairs drawn = as_columns(draw_two_hop_negatives(graph, graph.relations[0], test, {}));
  ASSERT_EQ(drawn.size(), kUsers);
  EXPECT_EQ(std::ranges::min(drawn.to), 1);
  EXPECT_EQ(std::ranges::max(drawn.to), 299);
  EXPECT_NEAR(std::ranges::count_if(drawn.to, [](int item) { return item < 150; }), kUsers * 149.0 / 299,
              130);
}

TEST(TwoHopNegatives, AreExactlyTwoStepsAwayOrMissing) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    constexpr int kNodes = 30;
    const PairSet test = set_of(scattered_pairs(20, kNodes, seed));
    const std::vector<NodePair> edges = scattered_pairs(3 * static_cast<int>(seed), kNodes, seed + 100);
    const Graph graph{.node_types = {{.count = kNodes}},
                      .relations = {tested_relation("knows", 0, 0, edges, test)}};
    const PairSet all = united(undirected_set(as_columns(edges)), undirected_set(as_columns(test)));
    const auto joined = [&](int a, int b) { return holds(all, {std::min(a, b), std::max(a, b)}); };
    const auto two_away = [&](int a, int b) {
      bool reached = false;
      for (int middle = 0; middle < kNodes; ++middle)
        reached = reached || (joined(a, middle) && joined(middle, b));
      return reached && a != b && !joined(a, b);
    };
    const std::vector<NodePair> drawn = draw_two_hop_negatives(graph, graph.relations[0], test, {seed});
    for (const auto [from, to] : drawn) EXPECT_TRUE(two_away(from, to));
    for (int node = 0; node < kNodes; ++node) {
      bool any = false;
      for (int other = 0; other < kNodes; ++other) any = any || two_away(node, other);
      EXPECT_EQ(std::ranges::count(drawn, node, &NodePair::from),
                any ? std::ranges::count(test, node, &NodePair::from) : 0);
    }
  }
}

TEST(HgbMrr, RanksEachNodesBestPositiveAndGivesTiesNoFavour) {
  const LabelledPairs pairs{{.from = {0, 0, 1, 2}}, {.from = {0, 0, 1, 1, 1, 1, 9}}};
  const std::vector<float> positives{1, 5, 0, -3};
  const std::vector<float> negatives{6, 2, 0, 0, 0, 0, 9};
  EXPECT_DOUBLE_EQ(best_positive_mrr(pairs, positives, negatives), (1.0 / 2 + 1.0 / 3 + 1) / 3);
}

}  // namespace
}  // namespace metafuse
