#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "engine/graph/link_split.h"
#include "engine/graph/load.h"
#include "engine/graph/relation_family.h"
#include "tests/engine/formats/format_folder.h"

namespace metafuse {
namespace {

using Names = std::vector<std::string>;
using Numbers = std::vector<float>;

/// Each edge as "from>to".
Names edges_of(const Graph& graph, std::size_t index) {
  const Relation& relation = graph.relations.at(index);
  Names edges;
  for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
    edges.push_back(graph.node_types[relation.from].id(relation.from_nodes[edge]) + ">" +
                    graph.node_types[relation.to].id(relation.to_nodes[edge]));
  }
  return edges;
}

class LoadTables : public testing::Test {
 protected:
  Graph load(std::string_view paper_keys, std::string_view edge_keys,
             const FeatureEncodings& encodings = {}) {
    scratch.write(
        "graph.yaml",
        fmt::format(
            "nodes:\n  paper: {{{}}}\nedges:\n  - {{name: by, from: paper, to: author, file: e.csv, {}}}\n",
            paper_keys, edge_keys));
    return load_graph(scratch.root(), encodings);
  }

  NodeType papers(std::string_view table, std::string_view keys, const FeatureEncodings& encodings = {}) {
    scratch.write("n.csv", table);
    scratch.write("e.csv", "p,a\n");
    return load(fmt::format("file: n.csv, id: id, {}", keys), "columns: [p, a]", encodings).node_types[0];
  }

  Graph edges(std::string_view table, std::string_view edge_keys, std::string_view paper_keys = "") {
    scratch.write("e.csv", table);
    return load(paper_keys, edge_keys);
  }

  Labels column_labels(std::string_view table, std::string_view keys) {
    return papers(table, keys).labels.value_or(Labels{});
  }

  Labels file_labels(std::string_view text, std::string_view keys = "") {
    scratch.write("y.txt", text);
    return edges("", "", fmt::format("labels: y.txt, {}", keys)).node_types[0].labels.value_or(Labels{});
  }

  Scratch scratch;
};

TEST_F(LoadTables, IdsStayAsTheyAreWrittenAndComeInNaturalOrder) {
  const Graph graph = edges("p,a\np10,007\np2,7\n#p,NA\n", "columns: [p, a]");
  EXPECT_EQ(graph.node_types[0].ids, (Names{"#p", "p2", "p10"}));
  EXPECT_EQ(edges_of(graph, 0), (Names{"#p>NA", "p2>7", "p10>007"}));
  EXPECT_TRUE(refuses([&] { edges("p,a\n1,7\n2,7.0\n", "columns: [p, a]"); }, {"'7' and '7.0'", "Int64"}));
  EXPECT_TRUE(refuses([&] { edges("p,a\n1,9.78014E+12\n", "columns: [p, a]"); }, {"e.csv:2", "lost"}));
}

TEST_F(LoadTables, IdsThatLookAlikeStayApartWithANote) {
  testing::internal::CaptureStderr();
  const Graph graph = edges("p,a\nAnn,Zo\u00EB\nANN,Zoe\u0308\n", "columns: [p, a]");
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"'ANN' and 'Ann'", "two ids of author"}));
  EXPECT_EQ(graph.node_types[1].count, 2);
}

TEST_F(LoadTables, ColumnsBecomeFeatures) {
  const NodeType type =
      papers("id,year,language,title\nb,2004,en|fr,\"Élan, élan!\"\na,2000,en,An E\u0301LAN\nc,,,\n",
             "numeric: year, categorical: [language], text: [title]");
  // The year, whether it is missing, en, fr, an, élan.
  EXPECT_EQ(dense_features(type), (Numbers{-1, 0, 1, 0, 1, 1, /**/ 1, 0, 1, 1, 0, 1, /**/ 0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(dense_features(papers("id,t\na,x y\nb,y z\n", "text: t, max_words: 1")), (Numbers{1, 1}));
  EXPECT_EQ(dense_features(papers("id,v\na,1 0.1\nb,3 0.1\n", "numeric: v, lists: {v: ' '}")),
            (Numbers{-1, 0, 1, 0}));
}

TEST_F(LoadTables, AnArrayOfFeaturesFollowsTheTablesRows) {
  scratch.write("x.txt", "1 2\n3 4\n");
  EXPECT_EQ(dense_features(papers("id\nb\na\n", "features: x.txt")), (Numbers{3, 4, 1, 2}));
  EXPECT_TRUE(refuses([&] { papers("id\nb\n", "features: x.txt"); }, {"x.txt", "2 rows"}));
}

TEST_F(LoadTables, ASavedEncodingFitsNewNodesAndWords) {
  const FeatureEncodings saved{
      {"paper", papers("id,n,t\na,1,x\nb,3,y\n", "numeric: n, text: t").feature_encoding}};
  EXPECT_EQ(dense_features(papers("id,t,n\nb,y,3\nnew,aa x,6\nodd,,\n", "text: t, numeric: n", saved)),
            (Numbers{1, 0, 1, /**/ 4, 1, 0, /**/ 0, 0, 0}));
  EXPECT_TRUE(refuses([&] { papers("id,n\na,1\n", "numeric: n", saved); }, {"t (text)", "same columns"}));
  EXPECT_TRUE(refuses([&] { papers("id,n\na,1\n", "numeric: n", {{"paper", "[7]"}}); }, {"damaged"}));
}

TEST_F(LoadTables, NumbersAreReadAsTheyAreMeantOrRefused) {
  const auto read = [&](std::string_view table, std::string_view keys = "") {
    return column_labels(table, fmt::format("label: y, task: regression, {}", keys)).values.values;
  };
  for (const char* table : {"id,y\na,1234\nb,-0.5\n", "id;y\na;1.234\nb;-0,5\n", "id,y\na,\"1,234\"\nb,-.5\n",
                            "id\ty\na\t1\u00A0234,0\nb\t\u22120,5\n"})
    EXPECT_EQ(read(table), (Numbers{1234, -0.5})) << table;
  EXPECT_EQ(read("id;y\na;1,250\n", "decimal: ','"), Numbers{1.25});
  for (const BadInput& bad :
       std::vector<BadInput>{{"id;y\na;1,250\n", {"n.csv:2", "`decimal"}},
                             {"id;y\na;1.250\n", {"n.csv:2", "`decimal"}},
                             {"id;y\na;1,5\nb;1.5\n", {"n.csv:2", "n.csv:3", "one way"}},
                             {"id,y\na,12%\n", {"n.csv:2", "'12%'"}},
                             {"id,y\na,inf\n", {"n.csv:2", "finite"}}})
    EXPECT_TRUE(refuses([&] { read(bad.input); }, bad.message)) << bad.input;
}

TEST_F(LoadTables, RepeatedIdsMustAgreeOrBeToldApart) {
  const std::string table =
      "id,year,y,unused\nHost,2006,a,1\nHost\u00A0,2006,a,2\nHost,2013,b,3\nLost,,a,4\n";
  EXPECT_TRUE(
      refuses([&] { papers(table, "label: y"); }, {"n.csv:4", "line 2", "keep_first", "id: [id, ...]"}));
  EXPECT_EQ(column_labels(table, "label: y, repeated_ids: keep_first").class_names, Names{"a"});
  scratch.write("e.csv", "title,year,a1,a2\nHost,2013,x,y\nLost,,,x\n");
  const Graph graph = load("file: n.csv, id: [id, year], label: y", "columns: [[title, year], [a1, a2]]");
  EXPECT_EQ(graph.node_types[0].ids, (Names{"Host (2006)", "Host (2013)", "Lost"}));
  EXPECT_EQ(edges_of(graph, 0), (Names{"Host (2013)>x", "Host (2013)>y", "Lost>x"}));
}

TEST_F(LoadTables, AnIdWithNoRowIsRefusedOrAdded) {
  scratch.write("n.csv", "id,c\nb,x\n");
  const std::string keys = "file: n.csv, id: id, categorical: c";
  EXPECT_TRUE(refuses([&] { edges("p,a\nB,1\n", "columns: [p, a]", keys); },
                      {"e.csv:2", "'B'", "it has 'b'", "unlisted_ids"}));
  EXPECT_EQ(
      dense_features(edges("p,a\nB,1\n", "columns: [p, a]", keys + ", unlisted_ids: add").node_types[0]),
      (Numbers{0, 1}));
}

TEST_F(LoadTables, AListOfIdsMustBeCalledOne) {
  const std::string table = "p,a\n1,x | y|\n";
  EXPECT_TRUE(refuses([&] { edges(table, "columns: [p, a]"); }, {"e.csv:2", "lists: {a: \"|\"}"}));
  EXPECT_EQ(edges_of(edges(table, "columns: [p, a], lists: {a: '|'}"), 0), (Names{"1>x", "1>y"}));
  EXPECT_EQ(edges_of(edges(table, "columns: [p, a], lists: {a: none}"), 0), Names{"1>x | y|"});
}

TEST_F(LoadTables, ATypeColumnMakesAFamilyOfRelations) {
  const Graph graph = edges("p;a;stars\n1;x;10\n2;x;4,5\n3;y;10.0\n", "columns: [p, a], type_column: stars");
  ASSERT_EQ(graph.relations.size(), 2U);
  EXPECT_EQ(graph.relations[0].name, "by.4.5");
  EXPECT_EQ(graph.relations[1].name, "by.10");
  EXPECT_EQ(edges_of(graph, 1), (Names{"1>x", "3>y"}));
  EXPECT_EQ(with_family_merged(graph, "by.10").relations.size(), 2U);
  for (const char* name : {"by", ""}) {
    const Graph merged = with_family_merged(graph, name);
    EXPECT_EQ(edges_of(merged, link_relation(merged, name)), (Names{"2>x", "1>x", "3>y"}));
    EXPECT_EQ(merged.relations.size(), 1U);
  }
}

TEST_F(LoadTables, FilesWithNoHeaderMayHoldWords) {
  for (const char* text : {"p2 ann\np1 bo\n", "# paper author\np2,ann\np1,bo\n", "p2\tann\t5\np1\tbo\t3\n"})
    EXPECT_EQ(edges_of(edges(text, ""), 0), (Names{"p1>bo", "p2>ann"})) << text;
  EXPECT_EQ(edges_of(edges("007 1.0\n7 1\n", ""), 0), (Names{"007>1", "7>1"}));
  EXPECT_EQ(edges_of(edges("1.50 1\n34X 1\n", "", "ids: text"), 0), (Names{"1.50>1", "34X>1"}));
  for (const BadInput& bad : std::vector<BadInput>{{"doi,who\n1,2\n", {"e.csv:1", "'doi'", "`columns`"}},
                                                   {"paperId,who\np1,ann\n", {"e.csv:1", "`columns`"}},
                                                   {"1 2\n3 2.5\n", {"e.csv:2", "2.5", "`ids: text`"}},
                                                   {"1 2\n3 -2\n", {"e.csv:2", "negative"}},
                                                   {"p1,ann\n#p2,bo\n", {"e.csv:2", "quotes"}},
                                                   {"p1,ann\np2,Flat # 5\n", {"e.csv:2", "quotes"}},
                                                   {"p1,ann\np;2,bo\n", {"e.csv:2", "separator"}}})
    EXPECT_TRUE(refuses([&] { edges(bad.input, ""); }, bad.message)) << bad.input;
}

TEST_F(LoadTables, ASplitsFilesUseTheSameIdsAndColumns) {
  scratch.write("t.csv", "a,p\nz10,p1\nz9,p2\ny,p1\n");
  const Graph graph =
      edges("p,a,s\np1,x,1\np2,y,2\np3,w,1\np4,v,1\n", "columns: [p, a], type_column: s, test: t.csv");
  const LinkSplit split = split_links(with_family_merged(graph, "by"), {});
  EXPECT_EQ(split.unseen_ids[1], (Names{"z9", "z10"}));
  EXPECT_EQ(split.test.positives.from, (std::vector{0, 0, 1}));
  EXPECT_EQ(split.test.positives.to, (std::vector{3, 5, 4}));
  EXPECT_TRUE(refuses([&] { split_links(graph, {}); }, {"predict by itself"}));
}

TEST_F(LoadTables, TheOrderOfRowsChangesNothing) {
  Names rows;
  std::mt19937 random(1);
  for (int row = 0; row < 60; ++row) {
    rows.push_back(fmt::format("p{},{},w{} w{},c{}|c{},a{},{},{}\n", row, random() / 1e5, random() % 40,
                               random() % 40, random() % 4, random() % 4, random() % 9, random() % 3,
                               row % 2 == 0 ? "train" : "test"));
  }
  const auto shuffled = [&] {
    std::shuffle(rows.begin(), rows.end(), random);
    const Graph graph =
        edges(fmt::format("id,n,t,y,a,s,part\n{}", fmt::join(rows, "")), "columns: [id, a], type_column: s",
              "file: e.csv, id: id, numeric: n, text: t, max_words: 10, label: y, split: part");
    const NodeType& type = graph.node_types[0];
    const Labels labels = type.labels.value_or(Labels{});
    return std::tuple(type.ids, graph.node_types[1].ids, dense_features(type), type.feature_encoding,
                      labels.class_names, labels.values.values, labels.split, edges_of(graph, 0),
                      edges_of(graph, 2));
  };
  EXPECT_TRUE(shuffled() == shuffled());
}

TEST_F(LoadTables, SeveralClasses) {
  for (const Labels& labels : {column_labels("id,y\na,0|1\nb,\nc,1\n", "label: y"),
                               column_labels("id,y\na,\"1, 0\"\nb,\nc,1\n", "label: y, lists: {y: ','}"),
                               column_labels("id,0,1\na,TRUE,yes\nb,,\nc,0,1\n", "label: [0, 1]"),
                               file_labels("0|1\n-1\n1\n"), file_labels("1 1\n-1 -1\n0 1\n")}) {
    EXPECT_EQ(labels.kind, LabelKind::several_classes);
    EXPECT_EQ(labels.class_names, (Names{"0", "1"}));
    EXPECT_EQ(labels.classes, (std::vector{0, kNoLabel, 0}));
    EXPECT_EQ(labels.values.values, (Numbers{1, 1, 0, 0, 0, 1}));
  }
  EXPECT_EQ(file_labels("0 1\n1 0\n").classes, (std::vector{1, 0}));
  EXPECT_EQ(file_labels("0 1\n0 0\n", "task: classification").classes, (std::vector{1, kNoLabel}));
  EXPECT_EQ(file_labels("a|b\na\n", "task: classification").class_names, (Names{"a", "a|b"}));
  EXPECT_TRUE(refuses([&] { file_labels("0 1\n0 0\n"); }, {"y.txt:2", "`task: multilabel`"}));
  EXPECT_TRUE(refuses([&] { file_labels("1 1\n0 nan\n"); }, {"y.txt:2", "missing"}));
  EXPECT_TRUE(refuses([&] { column_labels("id,y\na,x;z\nb,x\n", "label: y"); }, {"lists: {y: \";\"}"}));
  EXPECT_TRUE(refuses([&] { column_labels("id,y\na,\"['x', 'z']\"\n", "label: y"); }, {"Python"}));
  EXPECT_TRUE(
      refuses([&] { column_labels("id,y\na,x\n", "label: y, categorical: Y"); }, {"gives the answer away"}));
}

TEST_F(LoadTables, NumbersToPredict) {
  const Labels labels = file_labels("0.5\nNA\n-2\n");
  EXPECT_EQ(labels.kind, LabelKind::numbers);
  EXPECT_EQ(labels.classes, (std::vector{0, kNoLabel, 0}));
  EXPECT_EQ(labels.values.values, (Numbers{0.5, 0, -2}));
  EXPECT_EQ(file_labels("0.5 1\n2 3\n").values.columns, 2);
  EXPECT_EQ(file_labels("1\n2\n").kind, LabelKind::one_class);
  EXPECT_EQ(file_labels("1\n2\n", "task: regression").values.values, (Numbers{1, 2}));
  EXPECT_EQ(file_labels("0.5\n-1\n", "unlabelled: -1").classes, (std::vector{0, kNoLabel}));
  EXPECT_EQ(file_labels("0.5\n-1\n", "unlabelled: nan").values.values, (Numbers{0.5, -1}));
  EXPECT_TRUE(refuses([&] { file_labels("0.5\n-1\n"); }, {"`unlabelled: -1`"}));
  EXPECT_TRUE(refuses([&] { file_labels("0,5\n1,25\n", "task: regression"); }, {"decimal comma"}));
  std::string prices;
  for (int row = 0; row < 30; ++row) prices += fmt::format("{}\n", row * 7);
  EXPECT_TRUE(refuses([&] { file_labels(prices); }, {"30 different", "`task: regression`"}));
}

TEST(PublicSets, TheRawFilmTableOpensAsItIs) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  const NodeType movies = load_graph("imdb-5000").node_types[0];
  EXPECT_EQ(movies.count, 4919);
  EXPECT_EQ(std::ranges::count(movies.ids, "Avatar (2009)"), 1);
  EXPECT_EQ(movies.labels.value_or(Labels{}).values.columns, 26);
}

}  // namespace
}  // namespace metafuse
