#include "engine/graph/link_split.h"

#include <algorithm>
#include <map>

#include "engine/graph/demo.h"
#include "engine/graph/link_negatives.h"
#include "engine/graph/load.h"
#include "engine/graph/metapath.h"
#include "engine/host_random.h"
#include "tests/engine/io/numpy_files.h"
#include "tests/engine/property.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

using NodePairs = std::vector<NodePair>;

NodePairs pairs_in(const Pairs& pairs) { return PairSpace().pairs(pairs.from, pairs.to); }
NodePairs pairs_in(const Relation& relation) {
  return PairSpace().pairs(relation.from_nodes, relation.to_nodes);
}

Relation relation_of(const std::string& name, int32_t from, int32_t to, const NodePairs& edges) {
  const Pairs columns = as_columns(edges);
  return {name, from, to, columns.from, columns.to};
}

Graph friends(int32_t people, const NodePairs& edges) {
  return {.node_types = {{"person", people}}, .relations = {relation_of("knows", 0, 0, edges)}};
}

Graph shop(int32_t users, int32_t items, const NodePairs& edges) {
  return {.node_types = {{"user", users}, {"item", items}}, .relations = {relation_of("buys", 0, 1, edges)}};
}

NodePairs ring_of(int32_t nodes) {
  NodePairs edges(nodes);
  for (int32_t node = 0; node < nodes; ++node) edges[node] = {node, (node + 1) % nodes};
  return edges;
}

NodePairs turned(NodePairs pairs) {
  for (NodePair& pair : pairs) std::swap(pair.from, pair.to);
  return pairs;
}

/// Every positive and negative of every part, which should all differ.
NodePairs every_pair(const LinkSplit& split) {
  NodePairs all;
  for (const LabelledPairs* part : {&split.training, &split.validation, &split.test}) {
    std::ranges::copy(pairs_in(part->positives), std::back_inserter(all));
    std::ranges::copy(pairs_in(part->negatives), std::back_inserter(all));
  }
  return all;
}

std::string notes_of(const LinkSplit& split) { return fmt::to_string(fmt::join(split.notes, "\n")); }

TEST(DrawnLinkSplit, CopiesAndReversesTravelTogether) {
  NodePairs edges = ring_of(10);
  std::ranges::copy(turned(ring_of(10)), std::back_inserter(edges));
  edges.insert(edges.end(), {{3, 4}, {5, 5}});
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const LinkSplit split = split_links(friends(10, edges), {.seed = seed});
    EXPECT_EQ(split.training.positives.size(), 7);
    EXPECT_EQ(split.validation.positives.size(), 1);
    EXPECT_EQ(split.test.positives.size(), 2);
    EXPECT_EQ(split.training_edges.indices.size(), 14U);
    const NodePairs training = pairs_in(split.training.positives);
    EXPECT_EQ(set_of(pairs_in(split.messages.relations[0])),
              united(united(training, set_of(turned(training))), {{5, 5}}));
    EXPECT_EQ(set_of(every_pair(split)).size(), 13U);
    EXPECT_TRUE(mentions(notes_of(split), {"with itself (1)"}));
  }
}

TEST(DrawnLinkSplit, FollowsTheSeedAndNotTheOrderOfTheEdges) {
  NodePairs reordered = turned(ring_of(40));
  std::ranges::reverse(reordered);
  reordered.push_back(reordered[7]);
  const NodePairs drawn = every_pair(split_links(friends(40, ring_of(40)), {.seed = 3}));
  EXPECT_EQ(every_pair(split_links(friends(40, reordered), {.seed = 3})), drawn);
  EXPECT_NE(every_pair(split_links(friends(40, ring_of(40)), {.seed = 4})), drawn);
}

TEST(DrawnLinkSplit, HidesPredictedPairsInEveryRelationBetweenTheTwoTypes) {
  Graph graph = shop(40, 40, ring_of(40));
  graph.relations.push_back(relation_of("sold_to", 1, 0, turned(ring_of(40))));
  graph.relations.push_back(relation_of("follows", 0, 0, ring_of(40)));
  const LinkSplit split = split_links(graph, {.supervision_share = 0.25});
  const NodePairs messages = pairs_in(split.messages.relations[0]);
  EXPECT_EQ(split.training.positives.size(), 7);
  EXPECT_EQ(messages.size(), 21U);
  EXPECT_EQ(split.training_edges.indices.size(), 28U);
  EXPECT_TRUE(shared_pairs(messages, set_of(every_pair(split))).empty());
  EXPECT_EQ(pairs_in(split.messages.relations[1]), turned(messages));
  EXPECT_EQ(pairs_in(split.messages.relations[2]), ring_of(40));
  EXPECT_TRUE(mentions(notes_of(split), {"19 edges of sold_to"}));
}

TEST(DrawnLinkSplit, ReportsAUserWhoHasEveryItem) {
  const Graph graph = shop(6, 3, {{0, 0}, {0, 1}, {0, 2}, {1, 0}, {2, 1}, {3, 2}, {4, 0}, {5, 1}});
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const LinkSplit split = split_links(graph, {.seed = seed});
    EXPECT_EQ(split.test.negatives.size(), 2);
    EXPECT_EQ(set_of(every_pair(split)).size(), 11U);
    for (const NodePair pair : every_pair(split)) EXPECT_LT(pair.to, 3);
    EXPECT_TRUE(mentions(notes_of(split), {"for user 0"}));
  }
}

TEST(DrawnLinkSplit, CountsMirroredNegativesAsOneAndReportsAShortfall) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const LinkSplit split = split_links(friends(6, ring_of(6)), {.shares = {1, 2, 3}, .seed = seed});
    const NodePairs all = every_pair(split);
    EXPECT_EQ(all.size(), 11U);
    EXPECT_EQ(united(set_of(all), set_of(turned(all))).size(), 22U);
  }
  const LinkSplit split = split_links(friends(4, ring_of(4)), {.shares = {1, 0, 3}});
  EXPECT_EQ(pairs_in(split.test.negatives), (NodePairs{{0, 2}, {1, 3}}));
  EXPECT_TRUE(mentions(notes_of(split), {"only 2 of 3 test negatives"}));
}

TEST(DrawnLinkSplit, TinyGraphsTrainOrSayWhyNot) {
  const LinkSplit one = split_links(shop(2, 2, {{0, 0}}), {});
  EXPECT_EQ(every_pair(one), (NodePairs{{0, 0}}));
  EXPECT_TRUE(mentions(notes_of(one), {"too few links"}));
  EXPECT_EQ(split_links(shop(2, 2, {{0, 0}, {1, 1}}), {}).test.positives.size(), 1);
  EXPECT_TRUE(refuses([] { split_links(shop(2, 2, {}), {}); }, {"buys has no link"}));
  EXPECT_TRUE(refuses([] { split_links(friends(2, {{1, 1}}), {}); }, {"knows has no link"}));
  EXPECT_TRUE(refuses([] { split_links(shop(1, 1, {{0, 0}}), {}); }, {"no negative pair"}));
  EXPECT_TRUE(refuses([] { split_links(friends(3, ring_of(3)), {}); }, {"test negative"}));
  EXPECT_TRUE(
      refuses([] { split_links(shop(2, 2, {{0, 0}}), {.supervision_share = 0.5}); }, {"one training link"}));
  EXPECT_TRUE(
      refuses([] { split_links(shop(2, 2, {{0, 0}}), {.shares = {0, 1, 1}}); }, {"nothing to train on"}));
}

TEST(LinkNegatives, AreFreeDistinctAndAsManyAsThereIsRoomFor) {
  EXPECT_TRUE(holds([](bool within_type, uint64_t seed) {
    const int32_t rows = *rc::gen::inRange(1, 9);
    const PairSpace space{rows, within_type ? rows : *rc::gen::inRange(1, 9), within_type};
    PairSet positives;
    PairSet taken;
    PairSet free;
    HostRandom random({seed}, Purpose::synthetic_graph);
    const uint32_t density = random();
    for (int32_t from = 0; from < rows; ++from) {
      for (int32_t to = within_type ? from + 1 : 0; to < space.columns; ++to) {
        const bool known = random() < density;
        (known ? taken : free).push_back({from, to});
        if (known && random() % 2 == 0) positives.push_back({from, to});
      }
    }
    const DrawnNegatives drawn = draw_link_negatives(space, positives, taken, {seed});
    RC_ASSERT(drawn.pairs.size() == std::min(positives.size(), free.size()));
    RC_ASSERT(std::ranges::includes(free, drawn.pairs));
    if (!within_type && drawn.saturated.empty())
      RC_ASSERT(as_columns(drawn.pairs).from == as_columns(positives).from);
  }));
}

TEST(LinkNegatives, AreUniformWithinARowAndAmongAllPairs) {
  const PairSet taken{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 2}};
  for (const auto& [positive, choices] : {std::pair{NodePair{1, 2}, 3}, {NodePair{0, 0}, 7}}) {
    std::map<NodePair, int> counts;
    for (int seed = 0; seed < 400 * choices; ++seed)
      ++counts[draw_link_negatives({3, 4}, {positive}, taken, {static_cast<uint64_t>(seed)}).pairs.at(0)];
    EXPECT_EQ(std::ssize(counts), choices);
    for (const auto& [pair, count] : counts) EXPECT_NEAR(count, 400, 80);  // Over four standard deviations.
  }
}

TEST(LinkRelation, IsTheFlagsThenTheManifestsThenTheOnlyOne) {
  Graph graph = demo_graph(50);
  EXPECT_EQ(link_relation(graph, ""), 0);
  EXPECT_EQ(link_relation(graph, "published_at"), 1);
  EXPECT_FALSE(split_links(graph, {}).messages.node_types[0].labels);
  EXPECT_TRUE(refuses([&] { link_relation(graph, "writen_by"); }, {"did you mean 'written_by'"}));
  graph.link.clear();
  EXPECT_TRUE(refuses([&] { link_relation(graph, ""); }, {"--link", "written_by, published_at"}));
  graph.relations[1].name = "written_by";
  EXPECT_TRUE(refuses([&] { link_relation(graph, "written_by"); }, {"`name`"}));
  EXPECT_EQ(link_relation(shop(1, 1, {}), ""), 0);
}

class OwnLinkSplit : public testing::Test {
 protected:
  OwnLinkSplit() {
    std::string edges;
    for (int user = 0; user < 8; ++user) edges += fmt::format("{0} {0}\n{0} {1}\n", user, (user + 1) % 8);
    scratch.write("train.txt", edges);
    scratch.write("val.txt", "0 2\n1 3\n");
    scratch.write("test.txt", "0 3\n4 7\n");
  }

  Graph load(std::string_view keys, std::string_view more = "", std::string_view to = "item") const {
    scratch.write("graph.yaml",
                  fmt::format("edges:\n  - {{name: buys, from: user, to: {}, file: train.txt, {}}}\n{}", to,
                              keys, more));
    return load_graph(scratch.root());
  }

  LinkSplit split_with(std::string_view keys, std::string_view more = "",
                       std::string_view to = "item") const {
    return split_links(load(keys, more, to), {});
  }

  Scratch scratch;
};

TEST_F(OwnLinkSplit, NothingThatTrainingSeesDependsOnTheTestFiles) {
  const auto seen_by_training = [](const LinkSplit& split) {
    const std::vector<NodeType>& types = split.messages.node_types;
    return std::tuple(pairs_in(split.training.positives), pairs_in(split.training.negatives),
                      pairs_in(split.validation.positives), pairs_in(split.validation.negatives),
                      pairs_in(split.messages.relations[0]), pairs_in(split.messages.relations[1]),
                      split.training_edges.offsets, split.training_edges.indices, types[0].count,
                      types[0].ids, types[1].count, types[1].ids);
  };
  scratch.write("views.txt", "0 0\n5 5\n5 6\n6 6\n");
  for (const char* keys : {"test: test.txt", "validation: val.txt, test: test.txt",
                           "test: test.txt, negatives: {test: neg.txt}"}) {
    const auto split_on = [&](const std::string& links, std::string_view negatives) {
      scratch.write("test.txt", links);
      scratch.write("neg.txt", negatives);
      return split_links(load(keys, "  - {name: views, from: user, to: item, file: views.txt}"),
                         {.supervision_share = 0.5});
    };
    const LinkSplit first = split_on("0 3\n", "50 60\n");
    ASSERT_EQ(first.validation.negatives.size(), 2);
    // Among the new test links are the very pairs that were drawn as validation negatives.
    std::string links = "99 0\n0 77\n";
    for (const auto [user, item] : pairs_in(first.validation.negatives))
      links += fmt::format("{} {}\n", user, item);
    EXPECT_EQ(seen_by_training(split_on(links, "1 88\n")), seen_by_training(first));
  }
}

TEST_F(OwnLinkSplit, NewNodesJoinTheGraphUnlessOnlyTheTestMentionsThem) {
  scratch.write("val.txt", "0 30\n");
  scratch.write("test.txt", "1 30\n20 11\n1 10\n");
  const Graph graph = load("validation: val.txt, test: test.txt");
  EXPECT_EQ(graph.node_types[1].count, 8);
  const LinkSplit split = split_links(graph, {});
  EXPECT_EQ(split.messages.node_types[1].count, 9);
  EXPECT_EQ(split.id(1, 8), "30");
  EXPECT_EQ(split.id(1, 7), "7");
  EXPECT_EQ(split.unseen_ids, (std::vector<std::vector<std::string>>{{"20"}, {"10", "11"}}));
  EXPECT_EQ(pairs_in(split.test.positives), (NodePairs{{1, 8}, {1, 9}, {8, 10}}));
  EXPECT_EQ(set_of(every_pair(split)).size(), 24U);
  EXPECT_TRUE(refuses([&] { split_with("test: test.txt", "nodes: {item: {count: 12}}"); },
                      {"test.txt:1", "item 30 is out of range"}));
}

TEST_F(OwnLinkSplit, ReadsBundlesAndKeepsNegativesAsGiven) {
  write_npz(scratch.path("b.npz"), {{"Links", npy_integers({4, 7, 0, 3, 4, 7}, "(3, 2)")},
                                    {"others", npy_integers({5, 0, 2, 0, 5, 0}, "(3, 2)")}});
  const LinkSplit split =
      split_with("test: b.npz:Links, negatives: {train: b.npz:others, test: b.npz:others}");
  EXPECT_EQ(pairs_in(split.test.positives), (NodePairs{{0, 3}, {4, 7}}));
  EXPECT_EQ(pairs_in(split.test.negatives), (NodePairs{{5, 0}, {2, 0}, {5, 0}}));
  EXPECT_EQ(pairs_in(split.training.negatives), pairs_in(split.test.negatives));
  EXPECT_EQ(split.validation.positives.size(), 2);
  EXPECT_EQ(split.messages.relations[0].from_nodes.size(), 14U);
  EXPECT_TRUE(mentions(split.description,
                       {"an eighth", "training negatives supplied", "validation negatives drawn"}));
  EXPECT_TRUE(refuses([&] { split_with("test: b.npz:links"); }, {"did you mean 'Links'"}));
  EXPECT_TRUE(refuses([&] { split_with("test: b.npz"); }, {"b.npz:Links"}));
}

TEST_F(OwnLinkSplit, RefusesPartsThatContradictEachOther) {
  scratch.write("trained.txt", "5 0\n2 3\n");
  scratch.write("mirrored.txt", "3 2\n");
  scratch.write("empty.txt", "");
  for (const BadInput& bad : std::vector<BadInput>{
           {"validation: trained.txt", {"trained.txt", "(user 2, item 3)", "train.txt"}},
           {"test: trained.txt", {"trained.txt", "(user 2, item 3)", "train.txt"}},
           {"validation: val.txt, test: val.txt", {"(user 0, item 2)", "such pairs: 2"}},
           {"negatives: {train: trained.txt}", {"trained.txt", "a negative", "train.txt"}},
           {"validation: val.txt, negatives: {validation: val.txt}", {"a negative", "(user 0, item 2)"}},
           {"validation: val.txt, test: test.txt, negatives: {test: val.txt}", {"a negative", "val.txt"}},
           {"test: test.txt, negatives: {test: empty.txt}", {"empty.txt", "no negative"}},
           {"test: empty.txt", {"empty.txt", "no links"}},
           {"negatives: {test: test.txt}", {"graph.yaml:2", "add `test`"}},
           {"negatives: {training: val.txt}", {"did you mean 'train'"}}}) {
    EXPECT_TRUE(refuses([&] { split_with(bad.input); }, bad.message)) << bad.input;
  }
  EXPECT_TRUE(refuses([&] { split_with("test: mirrored.txt", "", "user"); },
                      {"mirrored.txt", "reverse", "train.txt"}));
  EXPECT_TRUE(refuses([&] { load("", "link: buy"); }, {"graph.yaml:3", "did you mean 'buys'"}));
  // Training negatives that were drawn in ignorance of the test may well be test links.
  EXPECT_EQ(split_with("test: test.txt, negatives: {train: test.txt}").training.negatives.size(), 2);
  EXPECT_EQ(split_with("validation: empty.txt, test: test.txt").training.positives.size(), 16);
}

TEST_F(OwnLinkSplit, RefusesAnotherRelationThatHoldsHeldOutLinks) {
  const char* other = "  - {name: sold_to, from: item, to: user, file: other.txt}";
  scratch.write("other.txt", "0 0\n1 0\n3 0\n7 4\n");
  EXPECT_TRUE(refuses([&] { split_with("test: test.txt", other); },
                      {"other.txt", "sold_to", "test.txt", "(user 0, item 3)"}));
  scratch.write("other.txt", "0 5\n1 5\n3 0\n7 4\n");
  EXPECT_TRUE(refuses([&] { split_with("test: test.txt", other); }, {"sold_to holds 2 of the 2"}));
  scratch.write("wider.txt", "0 3\n4 7\n0 4\n");
  scratch.write("other.txt", "0 5\n1 5\n3 0\n");
  EXPECT_TRUE(refuses([&] { split_with("test: wider.txt", other); }, {"sold_to holds 1 of the 3"}));
  scratch.write("other.txt", "0 0\n1 0\n");
  EXPECT_EQ(notes_of(split_with("validation: val.txt, test: test.txt", other)), "");
}

TEST_F(OwnLinkSplit, OnlyLinkPredictionOpensTheFiles) {
  const Graph graph = load("test: missing.txt", "link: buys");
  EXPECT_EQ(graph.link, "buys");
  EXPECT_TRUE(has_own_split(graph, 0));
  EXPECT_TRUE(refuses([&] { split_links(graph, {}); }, {"missing.txt"}));
}

TEST(PublicSets, HaveTheirPublishedLinks) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  const std::map<std::string, std::vector<int64_t>> sets{{"amazon-video", {66489, 332445, 9156, 22745}},
                                                         {"amazon-video-half", {47446, 237230, 8596, 42348}},
                                                         {"amazon-movies", {99365, 0, 14195, 28390}}};
  for (const auto& [name, expected] : sets) {
    const Graph graph = load_graph(name);
    const LinkSplit split = split_links(graph, {.relation = link_relation(graph, "")});
    EXPECT_EQ((std::vector{split.training.positives.size(), split.training.negatives.size(),
                           split.validation.positives.size(), split.test.negatives.size()}),
              expected);
    for (const std::string& spelling : graph.metapaths)
      EXPECT_EQ(parse_metapath(graph, spelling).name, spelling);
    EXPECT_EQ(graph.name.ends_with("not the paper's)"), name == "amazon-movies");
  }
}

}  // namespace
}  // namespace metafuse
