#include "engine/graph/load.h"

#include <algorithm>

#include "engine/graph/demo.h"
#include "engine/graph/metapath.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

using Words = std::vector<std::string>;

class Load : public testing::Test {
 protected:
  Graph load(std::string_view movie_keys, std::string_view edges = "0 0\n") {
    scratch.write("e.txt", edges);
    scratch.write(
        "graph.yaml",
        fmt::format("nodes:\n  movie: {{{}}}\nedges:\n  - {{from: movie, to: actor, file: e.txt}}\n",
                    movie_keys));
    return load_graph(scratch.root());
  }

  Labels labels(std::string_view text, std::string_view more_keys = "") {
    scratch.write("y.txt", text);
    return load(fmt::format("labels: y.txt, {}", more_keys)).node_types[0].labels.value_or(Labels{});
  }

  Scratch scratch;
};

TEST_F(Load, FeaturesCountTheNodesAndOtherTypesHaveThoseMentioned) {
  scratch.write("x.txt", "1 2\n3 4\n5 6\n");
  const Graph graph = load("features: x.txt", "0 9000000000\n1 7\n0 7\n");
  EXPECT_EQ(graph.node_types[0].count, 3);
  EXPECT_TRUE(graph.node_types[0].ids.empty());
  EXPECT_EQ(graph.node_types[1].count, 2);
  EXPECT_EQ(graph.node_types[1].ids, (Words{"7", "9000000000"}));
  EXPECT_EQ(graph.relations[0].from_nodes, (std::vector{0, 1, 0}));
  EXPECT_EQ(graph.relations[0].to_nodes, (std::vector{1, 0, 0}));
}

TEST_F(Load, RelationsShareATypesNumbering) {
  scratch.write("a.txt", "30 10\n");
  scratch.write("b.txt", "0 20\n");
  const Graph graph = load_graph(
      scratch.write("g.yml", "edges: [{from: p, to: p, file: a.txt}, {from: q, to: p, file: b.txt}]"));
  EXPECT_EQ(graph.node_types[0].ids, (Words{"10", "20", "30"}));
  EXPECT_EQ(graph.relations[0].from_nodes, std::vector{2});
  EXPECT_EQ(graph.relations[1].to_nodes, std::vector{1});
}

TEST_F(Load, ARelationMayHaveNoEdges) {
  const Graph graph = load("count: 3", "");
  EXPECT_EQ(graph.node_types[1].count, 0);
  EXPECT_EQ(adjacency(graph, {0, Direction::forward}).offsets, (std::vector<std::int64_t>{0, 0, 0, 0}));
}

TEST_F(Load, NumericClassesAreInNumericOrder) {
  const Labels read = labels("10\n2.0\n-1\n2\nnan\n007\nNA\n-1.000e+00\n");
  EXPECT_EQ(read.class_names, (Words{"2", "007", "10"}));
  EXPECT_EQ(read.classes, (std::vector{2, 0, kNoLabel, 0, kNoLabel, 1, kNoLabel, kNoLabel}));
  EXPECT_EQ(labels("1\n-1\n?\n", "unlabelled: '?'").classes, (std::vector{1, 0, kNoLabel}));
}

TEST_F(Load, WordClassesDoNotDependOnRowOrder) {
  const Labels read = labels("drama\nNA\nnan\nscience fiction\ndrama\n\"\"\n", "unlabelled: nan");
  EXPECT_EQ(read.class_names, (Words{"NA", "drama", "science fiction"}));
  EXPECT_EQ(read.classes, (std::vector{1, 0, kNoLabel, 2, 1, kNoLabel}));
  EXPECT_EQ(labels("science fiction\n\ndrama\nNA\n", "count: 3, unlabelled: nan").class_names,
            read.class_names);
}

TEST_F(Load, DoubtfulClassesGetANote) {
  testing::internal::CaptureStderr();
  labels("dog\ndog\nDog\nDog\ndgo\n-1\n");
  EXPECT_TRUE(
      mentions(testing::internal::GetCapturedStderr(), {"'Dog' and 'dog'", "such as 'dgo'", "1 of 6"}));
}

TEST_F(Load, LabelsAreNeverShiftedInSilence) {
  EXPECT_TRUE(refuses([&] { labels("label\n0\n1\n"); }, {"y.txt:1", "header"}));
  EXPECT_TRUE(
      refuses([&] { labels("genre\ncat\ndog\n", "count: 2"); }, {"3 rows", "2 nodes", "'genre'", "header"}));
  EXPECT_TRUE(refuses([&] { labels("0\n\n1\n"); }, {"y.txt:2", "-1"}));
  EXPECT_TRUE(refuses([&] { labels("0\n\n1\n", "count: 3"); }, {"2 rows", "line 2"}));
  EXPECT_TRUE(refuses([&] { labels("0 cat\n1 dog\n"); }, {"y.txt:1", "no id"}));
  EXPECT_TRUE(refuses([&] { labels("0 3\n1 2\n"); }, {"y.txt:1", "no id"}));
  EXPECT_TRUE(refuses([&] { labels("-1\n"); }, {"no node has a label"}));
  scratch.write("x.txt", "1\n2\n3\n");
  EXPECT_TRUE(refuses([&] { labels("0\n1\n", "features: x.txt"); }, {"y.txt", "2 rows", "x.txt", "3 nodes"}));
  EXPECT_TRUE(refuses([&] { load("features: x.txt, count: 4"); }, {"x.txt", "3 rows", "`count`"}));
}

TEST_F(Load, TheUsersSplit) {
  const auto split = [&](std::string_view text) {
    scratch.write("s.txt", text);
    return labels("0\n1\n0\n1\n", "split: s.txt").split;
  };
  EXPECT_EQ(split("Train\nvalid\ntest\nnone\n"),
            (std::vector{Part::train, Part::validation, Part::test, Part::none}));
  EXPECT_TRUE(refuses([&] { split("train\ntset\ntest\ntest\n"); }, {"s.txt:2", "did you mean 'test'"}));
  EXPECT_TRUE(refuses([&] { split("train\ntest\n"); }, {"s.txt", "2 rows"}));
  EXPECT_TRUE(refuses([&] { split("val\ntest\ntest\ntest\n"); }, {"marked train"}));
}

TEST_F(Load, WhatIsNotThereIsExplained) {
  EXPECT_TRUE(refuses([] { load_graph("imbd"); }, {"did you mean 'imdb'"}));
  EXPECT_TRUE(refuses([&] { load_graph(scratch.root()); }, {"graph.yaml"}));
  EXPECT_TRUE(refuses([&] { load("features: x.npy"); }, {"x.npy", "No such file"}));
  scratch.write(
      "graph.yaml",
      "edges: [{from: a, to: b, file: f.txt}]\ndownload: {files: [{name: f.txt, url: u, sha256: s}]}");
  EXPECT_TRUE(refuses([&] { load_graph(scratch.root()); }, {"f.txt", "get_dataset"}));
}

TEST(Demo, FollowsItsSizeAndSeed) {
  EXPECT_TRUE(mentions(load_graph("demo").name, {"synthetic"}));
  EXPECT_EQ(demo_graph(50, 1).relations[0].to_nodes, demo_graph(50, 1).relations[0].to_nodes);
  EXPECT_NE(demo_graph(50, 1).relations[0].to_nodes, demo_graph(50, 2).relations[0].to_nodes);
  for (const std::int32_t papers : {1, 500}) {
    const Graph graph = demo_graph(papers);
    EXPECT_EQ(std::get<SparseMatrix>(graph.node_types[0].features).rows, papers);
    for (const Relation& relation : graph.relations)
      EXPECT_LT(std::ranges::max(relation.to_nodes), graph.node_types[relation.to].count);
    for (const std::string& spelling : graph.metapaths)
      EXPECT_EQ(parse_metapath(graph, spelling).name, spelling);
  }
}

TEST(PublicSets, HaveTheirPublishedSizes) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  const std::vector<std::pair<std::string, std::vector<std::int32_t>>> sets{
      {"imdb", {4181, 5257, 2081}}, {"acm", {4019, 7167, 60}}, {"dblp", {4057, 14328, 20, 7723}}};
  for (const auto& [name, expected] : sets) {
    const Graph graph = load_graph(name);
    std::vector<std::int32_t> counts(graph.node_types.size());
    std::ranges::transform(graph.node_types, counts.begin(), &NodeType::count);
    EXPECT_EQ(counts, expected);
    for (const std::string& spelling : graph.metapaths)
      EXPECT_EQ(parse_metapath(graph, spelling).target(), 0);
  }
  EXPECT_EQ(std::get<SparseMatrix>(load_graph("acm").node_types[0].features).values,
            std::vector<float>(340377, 1));
}

}  // namespace
}  // namespace metafuse
