#include <algorithm>

#include "engine/graph/graph_set.h"
#include "tests/engine/formats/format_folder.h"

namespace metafuse {
namespace {

/// The graphs' nodes are interleaved, and the last has no edge.
const Files kMolecules{{"M_graph_indicator.txt", "1\n2\n1\n2\n"},
                       {"M_A.txt", "3, 1\n1,3\r\n2, 2"},
                       {"M_graph_labels.txt", "1\n-1\n"},
                       {"M_node_labels.txt", "10\n2\n2\n10\n"},
                       {"M_edge_labels.txt", "1\n1\n0\n"}};

GraphSet molecules(const Files& changes = {}, const std::string& encoding = {}) {
  return load_graph_set(FormatFolder(with(kMolecules, changes)).root(), encoding);
}

TEST(TuFolder, GraphsLieSideBySide) {
  const GraphSet set = molecules();
  EXPECT_EQ(set.joined.node_types[0].ids, (Names{"1", "3", "2", "4"}));
  EXPECT_EQ(set.first_nodes, (std::vector{0, 2, 4}));
  EXPECT_EQ(set.type_names, (Names{"2", "10"}));
  EXPECT_EQ(set.type_of, (std::vector{1, 0, 0, 1}));
  EXPECT_EQ(dense_features(set.joined.node_types[0]), (std::vector<float>{0, 1, 1, 0, 1, 0, 0, 1}));
  EXPECT_EQ(edges_of(set.joined), (Names{"2 0 2", "1 1 3", "3 1 1"}));
  EXPECT_EQ(labels_of(set.graphs), (Names{"1 1", "2 -1"}));
  EXPECT_TRUE(set.undirected);
  EXPECT_FALSE(molecules({{"M_edge_labels.txt", "1\n0\n0\n"}}).undirected);
}

TEST(TuFolder, OptionalPartsMayBeMissingOrWide) {
  const GraphSet bare =
      molecules({{"M_node_labels.txt", ""}, {"M_edge_labels.txt", ""}, {"M_A.txt", "1,3\n1,3\n"}});
  EXPECT_EQ(bare.type_names, Names{"node"});
  EXPECT_EQ(edges_of(bare.joined), Names{"1 edge 3"});
  EXPECT_EQ(molecules({{"M_node_labels.txt", "0, 1\n1, 0\n0, 1\n0, 0\n"}}).type_names,
            (Names{"0|0", "0|1", "1|0"}));
  EXPECT_EQ(
      labels_of(
          molecules({{"M_graph_indicator.txt", "1\n3\n1\n3\n"}, {"M_graph_labels.txt", "5\n6\n7\n"}}).graphs),
      (Names{"1 5", "3 7"}));
}

TEST(TuFolder, TargetsAreClassesUnlessAskedOtherwise) {
  const auto kind = [](const Files& changes) {
    return molecules(changes).graphs.labels.value_or(Labels()).kind;
  };
  const Files both{{"M_graph_attributes.txt", "3, 4\n5, 6\n"}};
  EXPECT_EQ(kind(both), LabelKind::one_class);
  EXPECT_EQ(labels_of(molecules(with(both, {{"graph.yaml", "format: tu\ntargets: attributes"}})).graphs),
            (Names{"1 3,4", "2 5,6"}));
  EXPECT_EQ(kind({{"M_graph_labels.txt", ""}, {"M_graph_attributes.txt", "1\n0\n"}}), LabelKind::numbers);
  EXPECT_EQ(kind({{"M_graph_labels.txt", "0.5\n1\n"}}), LabelKind::numbers);
  EXPECT_EQ(kind({{"M_graph_labels.txt", "0, 1\n1, 1\n"}}), LabelKind::several_classes);
}

TEST(TuFolder, ASavedEncodingFixesTypesAndScaling) {
  const NodeType trained =
      molecules({{"M_node_attributes.txt", "1, 0.1\n1, 0.1\n5, 0.1\n5, 0.1\n"}}).joined.node_types[0];
  EXPECT_EQ(dense_features(trained), (std::vector<float>{0, 1, -1, 0, 1, 0, 1, 0, 1, 0, -1, 0, 0, 1, 1, 0}));
  Files later{{"M_graph_indicator.txt", "1\n"},
              {"M_A.txt", "\n"},
              {"M_node_labels.txt", "10\n"},
              {"M_node_attributes.txt", "7, 0.1\n"}};
  const GraphSet set = load_graph_set(FormatFolder(later).root(), trained.feature_encoding);
  EXPECT_EQ(dense_features(set.joined.node_types[0]), (std::vector<float>{0, 1, 2, 0}));
  EXPECT_FALSE(set.graphs.labels.has_value());
  later["M_node_labels.txt"] = "9\n";
  EXPECT_TRUE(refuses([&] { load_graph_set(FormatFolder(later).root(), trained.feature_encoding); },
                      {"'9'", "never saw"}));
  EXPECT_TRUE(refuses([&] { molecules({}, trained.feature_encoding); }, {"0 attribute(s)"}));
  EXPECT_TRUE(refuses([&] { molecules({}, "[1"); }, {"train_graphclf"}));
}

TEST(TuFolder, FaultsAreRefused) {
  for (const auto& [file, bad] : std::vector<std::pair<std::string, BadInput>>{
           {"M_A.txt", {"0, 1\n", {"M_A.txt:1", "from 1 to 4"}}},
           {"M_A.txt", {"1, 2\n", {"graph 1 to graph 2"}}},
           {"M_A.txt", {"", {"M_A.txt is missing"}}},
           {"M_graph_labels.txt", {"", {"nothing to learn"}}},
           {"M_graph_indicator.txt", {"1\n2000000000\n1\n2\n", {"2 lines for 2000000000 graphs"}}},
           {"M_node_labels.txt", {"1\n1\n1\n", {"3 lines for 4 nodes"}}},
           {"M_node_labels.txt", {"1\n\n1\n1\n1\n", {"M_node_labels.txt:2", "blank"}}},
           {"M_node_attributes.txt", {"1\nnan\n1\n1\n", {"M_node_attributes.txt:2", "finite"}}}}) {
    const Files changes{{file, bad.input}};
    EXPECT_TRUE(refuses([&] { molecules(changes); }, bad.message));
  }
  EXPECT_TRUE(refused(kMolecules, {"train_graphclf"}));
  EXPECT_TRUE(refuses([] { load_graph_set(FormatFolder(Files{{"train.txt", "a\tq\tb"}}).root()); },
                      {"not a set of graphs", "train_nodeclf"}));
}

TEST(TuFolder, MutagHasItsPublishedSize) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  const GraphSet set = load_graph_set("mutag");
  EXPECT_EQ(set.graphs.count, 188);
  EXPECT_EQ(std::ranges::count(set.graphs.labels.value_or(Labels()).classes, 1), 125);
  EXPECT_EQ(set.type_of.size(), 3371);
  EXPECT_EQ(edges_of(set.joined).size(), 7442);
  EXPECT_EQ(set.type_names.size(), 7);
  EXPECT_EQ(set.joined.relations.size(), 4);
}

}  // namespace
}  // namespace metafuse
