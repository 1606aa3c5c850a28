#include <algorithm>
#include <array>

#include "engine/graph/node_split.h"
#include "tests/engine/formats/format_folder.h"
#include "tests/engine/property.h"

namespace metafuse {
namespace {

const Files kDgl{
    {"meta.yaml", R"(dataset_name : shop  # Unknown keys are passed over.
owner: nobody
separator: ';'
node_data:
- file_name: users.csv
  ntype: user
- {file_name: items.csv, ntype: item, node_id_field: sku}
edge_data:
- file_name: buys.csv
  etype: [user, has, item]
- file_name: follows.csv
  etype:
  - user
  - has
  - user
- {file_name: buys.csv, etype: [item, bought_by, user], src_id_field: dst_id, dst_id_field: src_id}
)"},
    {"users.csv",
     ";node_id;age;label;feat;train_mask;val_mask;test_mask\n0;u10;3;1;\"[0.5, 2e-1]\";True;False;false\n"
     "1;NA;4;;\"(1, 2)\";0;0;0\n2;u2;5;0.0;3, 4;TRUE;False;True\n"},
    {"items.csv", "sku\n007\n7\n"},
    {"buys.csv", "src_id;dst_id\nu2;007\nNA;7\nNA;7\n"},
    {"follows.csv", "src_id;dst_id;test_mask\nu2;u2;False\nu10;u2;True\n"}};

TEST(DglFolder, IdsStayTextAndOnlyNamedColumnsAreFeatures) {
  const Graph graph = graph_in(kDgl);
  EXPECT_EQ(graph.node_types[0].ids, (Names{"NA", "u2", "u10"}));
  EXPECT_EQ(dense_features(graph.node_types[0]), (std::vector<float>{1, 2, 3, 4, 0.5, 0.2F}));
  EXPECT_EQ(labels_of(graph.node_types[0]), (Names{"u2 0 test", "u10 1 train"}));
  EXPECT_EQ(edges_of(graph), (Names{"NA user_has_item 7", "NA user_has_item 7", "u2 user_has_item 007",
                                    "u2 user_has_user u2", "u10 user_has_user u2"}));
  EXPECT_EQ(graph.relations[1].held_out.value_or(HeldOutLinks()).test.from, std::vector{2});
  EXPECT_TRUE(mentions(notes_on(kDgl), {"column(s) 'age' are not read", "1 row(s) are in several masks",
                                        "'bought_by' only reverses"}));
}

TEST(DglFolder, AManifestDropsARelationWithItsReverse) {
  const Graph graph = graph_in(with(kDgl, {{"graph.yaml", "format: dgl\ndrop: user_has_item"}}));
  EXPECT_EQ(edges_of(graph), (Names{"u2 user_has_user u2", "u10 user_has_user u2"}));
}

TEST(DglFolder, DefaultsAndKindsOfLabel) {
  const Files files{{"meta.yaml", "node_data: [{file_name: n.csv}]\nedge_data: [{file_name: e.csv}]"},
                    {"e.csv", "src_id,dst_id\n0,0\n"}};
  const auto labels = [&](const std::string& rows) {
    return labels_of(graph_in(with(files, {{"n.csv", "node_id,label\n" + rows}})).node_types[0]);
  };
  EXPECT_EQ(labels("0,cat\n"), Names{"0 cat"});
  EXPECT_EQ(labels("0,\"1, 0, 1\"\n1,\n"), Names{"0 1,0,1"});
  EXPECT_EQ(labels("1,0.25\n0,2\n"), (Names{"0 2", "1 0.25"}));
  EXPECT_EQ(labels("0,-1\n1,0\n2,1\n"), (Names{"1 0", "2 1"}));
  EXPECT_EQ(labels("0,-1\n1,1\n"), (Names{"0 -1", "1 1"}));
  EXPECT_EQ(edges_of(graph_in(with(files, {{"n.csv", "graph_id,node_id\n0,0\n1,0\n1,1\n"},
                                           {"e.csv", "graph_id,src_id,dst_id\n1,0,1\n"}}))),
            Names{"1:0 _E 1:1"});
}

TEST(DglFolder, FaultsAreRefused) {
  EXPECT_TRUE(refused(with(kDgl, {{"items.csv", "sku\n7\n007\n7\n"}}), {"items.csv:4", "once"}));
  EXPECT_TRUE(refused(with(kDgl, {{"items.csv", "sku\n7\n"}}), {"buys.csv:2", "'007'"}));
  EXPECT_TRUE(
      refused(with(kDgl, {{"items.csv", "sku;feat\n7;1, 2\n007;1\n"}}), {"items.csv:3", "2 number(s)"}));
  EXPECT_TRUE(refused(with(kDgl, {{"items.csv", "sku;feat\n7;1, nan\n"}}), {"items.csv:2", "finite"}));
  EXPECT_TRUE(refused(with(kDgl, {{"items.csv", "sku;val_mask\n7;perhaps\n"}}), {"True or False"}));
  EXPECT_TRUE(refused(with(kDgl, {{"meta.yaml", "version: 2.0.0"}}), {"meta.yaml:1", "1.0.0"}));
  EXPECT_TRUE(refused(with(kDgl, {{"meta.yaml",
                                   "node_data: [{file_name: users.csv, ntype: user}]\nedge_data: "
                                   "[{file_name: buys.csv, etype: [users, r, user]}]"}}),
                      {"meta.yaml:2", "did you mean 'user'"}));
}

const Files kHgb{
    {"node.dat", "0\tA, \"B\"\t0\t1,0\r\n1\t\t0\t0,2.5\n2\t\t0\t0,0\n3\tAnn\t1"},
    {"link.dat", "1\t3\t0\t1.0\r\n0\t3\t0\t1.0\n3\t0\t1\t1.0\n3\t1\t1\t1.0"},
    {"label.dat", "0\t\t0\t2,0\n1\tx\t0\t\n"},
    {"label.dat.test", "2\t\t0\t1\n"},
    {"label.dat.test_full", "unread"},
    {"info.dat",
     R"({"node.dat": {"node type": {"0": "movie", "1": "actor"}, "Attribute Dimension": {"0": 9, "1": NaN}},
	"link.dat": {"link type": {"0": {"start": 0, "end": "1", "meaning": "movie->actorh"}}},
	"label.dat": {"node type": {"0": {"0": "Romance", "1": "Thriller", "2": "Comedy"}}}})"}};

TEST(HgbFolder, NodesKeepTheirGlobalIds) {
  const Graph graph = graph_in(kHgb);
  EXPECT_EQ(graph.node_types[1].name, "actor");
  EXPECT_EQ(dense_features(graph.node_types[0]), (std::vector<float>{1, 0, 0, 2.5, 0, 0}));
  EXPECT_EQ(graph.node_types[1].features.index(), 0);
  EXPECT_EQ(edges_of(graph), (Names{"0 movie->actorh 3", "1 movie->actorh 3"}));
  EXPECT_EQ(labels_of(graph.node_types[0]), (Names{"0 1,0,1 train", "1 0,0,0 train", "2 0,1,0 test"}));
  EXPECT_EQ(graph.node_types[0].labels.value_or(Labels()).class_names,
            (Names{"Romance", "Thriller", "Comedy"}));
  EXPECT_TRUE(mentions(notes_on(kHgb), {"label.dat.test_full is not read"}));
}

TEST(HgbFolder, NamesComeFromAnyFormOfInfoOrAreNumbers) {
  for (const auto& [info, names] : std::map<std::string, Names>{
           {"TYPE\tMEANING\n0\t\tBOOK\n1\t\tFILM\n\nLINK\tSTART\tEND\tMEANING\n0\t\t0\t\t1\tBOOK-to-FILM\n",
            {"film", "BOOK-to-FILM"}},
           {R"({"node.dat": {"0": "user", "1": "tag"}, "link.dat": {"0": {"meaning": "user-tag"}}})",
            {"tag", "user-tag"}},
           {"{\"node.dat\": [", {"type1", "relation0"}},
           {"", {"type1", "relation0"}}}) {
    const Graph graph = graph_in(with(kHgb, {{"info.dat", info}}));
    EXPECT_EQ((Names{graph.node_types[1].name, graph.relations[0].name}), names);
  }
}

TEST(HgbFolder, EachSeedDrawsAFifthOfTheTrainingLabelsToValidate) {
  Files files{{"link.dat", "0\t1\t0\t1\n"}};
  for (int node = 0; node < 110; ++node) {
    files["node.dat"] += fmt::format("{}\t\t0\n", node);
    files[node < 100 ? "label.dat" : "label.dat.test"] += fmt::format("{}\t\t0\t{}\n", node, node / 50);
  }
  const Labels labels = graph_in(files).node_types[0].labels.value_or(Labels());
  const NodeSplit split = split_nodes(labels, 1);
  EXPECT_EQ(labels.class_names.size(), 3);
  EXPECT_EQ((std::vector{split.train.size(), split.validation.size(), split.test.size()}),
            (std::vector<std::size_t>{80, 20, 10}));
  EXPECT_TRUE(split.validation.front() < 50 && split.validation.back() >= 50);
  EXPECT_EQ(split_nodes(labels, 1).validation, split.validation);
  EXPECT_NE(split_nodes(labels, 2).validation, split.validation);
}

TEST(HgbFolder, FaultsAreRefused) {
  EXPECT_TRUE(refused(with(kHgb, {{"link.dat.test", "2\t3\t0\n"}}), {"link.dat.test:1", "HNE"}));
  EXPECT_TRUE(
      refused(with(kHgb, {{"link.dat", "0\t3\t0\t1\n3\t0\t0\t1\n"}}), {"link.dat:2", "from actor to movie"}));
  EXPECT_TRUE(refused(with(kHgb, {{"link.dat", "0\t4\t0\t1\n"}}), {"link.dat:1", "from 0 to 3"}));
  EXPECT_TRUE(refused(with(kHgb, {{"label.dat.test", "0\t\t0\t1\n"}}), {"both a training and a test"}));
  EXPECT_TRUE(refused(with(kHgb, {{"node.dat", "0\t\t0\t1\n1\t\t0\n"}}), {"node.dat:2", "0 feature(s)"}));
  EXPECT_TRUE(refused(with(kHgb, {{"node.dat", "0\t\t0\n0\t\t1\n"}}), {"node.dat:2", "line 1"}));
}

const Files kOgb{{"raw/num-node-dict.csv.gz", "field_of_study,paper\n5,3\n"},
                 {"raw/relations/paper___has_topic___field_of_study/edge.csv.gz", "2,0\n0,1\n"},
                 {"raw/relations/paper___has_topic___field_of_study/num-edge-list.csv.gz", "2\n"},
                 {"raw/node-feat/paper/node-feat.csv.gz", "1,2\n3,4\n5,6\n"},
                 {"raw/node-feat/paper/node_year.csv.gz", "2010\n2011\n2012\n"},
                 {"raw/node-label/paper/node-label.csv.gz", "246\nnan\n7\n"},
                 {"split/time/paper/train.csv.gz", "0\n"},
                 {"split/time/paper/valid.csv.gz", "1\n"},
                 {"split/time/paper/test.csv.gz", "2\n"}};

TEST(OgbFolder, OpensAsDownloadedAndAsPygLeavesIt) {
  Files moved;
  for (const auto& [name, text] : kOgb) moved[name.starts_with("split") ? "raw/" + name : name] = text;
  for (const Graph& graph : {graph_in(kOgb), graph_in(moved), load_graph(FormatFolder(kOgb).path("raw"))}) {
    EXPECT_EQ(graph.node_types[0].count, 5);
    EXPECT_EQ(edges_of(graph), (Names{"0 has_topic 1", "2 has_topic 0"}));
    EXPECT_EQ(dense_features(graph.node_types[1]), (std::vector<float>{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(labels_of(graph.node_types[1]), (Names{"0 246 train", "2 7 test"}));
  }
}

TEST(OgbFolder, FaultsAreRefused) {
  const Files two_splits = with(kOgb, {{"split/random/paper/train.csv", "2\n"}});
  EXPECT_TRUE(refused(two_splits, {"random, time"}));
  EXPECT_EQ(labels_of(graph_in(with(two_splits, {{"graph.yaml", "format: ogb\nsplit: time"}})).node_types[1])
                .front(),
            "0 246 train");
  for (const auto& [file, bad] : std::vector<std::pair<std::string, BadInput>>{
           {"raw/num-node-dict.csv.gz", {"field_of_study,paper\n99999999999,3\n", {"2147483647"}}},
           {"raw/num-node-dict.csv.gz", {"field_of_study,paper\n5,1000000\n", {"3 lines for 1000000 nodes"}}},
           {"raw/num-node-dict.csv.gz", {"field_of_study,paper\n5,3\n5,3\n", {"second graph"}}},
           {"raw/relations/paper___has_topic___field_of_study/edge.csv.gz", {"2,0\n", {"promises 2"}}},
           {"raw/relations/paper___cites___paper/edge.csv", {"0,3\n", {"edge.csv:1", "from 0 to 2"}}},
           {"raw/relations/paper_cites_paper/edge.csv", {"0,1\n", {"three underscores"}}},
           {"split/time/paper/test.csv.gz", {"0\n", {"both a training and a test"}}}}) {
    EXPECT_TRUE(refused(with(kOgb, {{file, bad.input}}), bad.message));
  }
  EXPECT_TRUE(refused({{"raw/num_nodes_dict.npz", "PK"}}, {"binary layout"}));
}

TEST(TypedFolders, DamageGivesAMessageOrEdgesBetweenRealNodes) {
  const std::array originals{kDgl, kHgb, kOgb};
  const std::array<FormatFolder, 3> folders{FormatFolder(kDgl), FormatFolder(kHgb), FormatFolder(kOgb)};
  EXPECT_TRUE(holds([&] {
    const std::size_t format = *rc::gen::element(0, 1, 2);
    const auto& file =
        *std::next(originals[format].begin(),
                   *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, originals[format].size())));
    std::string text = file.second;
    const std::size_t at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
    text.replace(at, *rc::gen::inRange(0, 4),
                 *rc::gen::element<std::string>("", "\n", "\t", ",", ";", "-1", "9", "\"", "[", ": ", "nan"));
    folders[format].write(file.first, text);
    Graph graph;
    testing::internal::CaptureStderr();
    const bool accepted = !refuses([&] { graph = load_graph(folders[format].root()); }, {});
    folders[format].write(file.first, file.second);
    testing::internal::GetCapturedStderr();
    RC_ASSERT(accepted != graph.relations.empty());
    for (const Relation& relation : graph.relations) {
      for (const std::int32_t node : relation.from_nodes)
        RC_ASSERT(node >= 0 && node < graph.node_types[relation.from].count);
      for (const std::int32_t node : relation.to_nodes)
        RC_ASSERT(node >= 0 && node < graph.node_types[relation.to].count);
    }
  }));
}

}  // namespace
}  // namespace metafuse
