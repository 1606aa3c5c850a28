#include <algorithm>
#include <random>

#include "engine/graph/metapath.h"
#include "tests/engine/formats/format_folder.h"
#include "tests/engine/property.h"

namespace metafuse {
namespace {

Names held_out_triples(const Graph& graph, bool test) {
  const HeldOutFacts held_out = graph.held_out.value_or(HeldOutFacts());
  Names entities = graph.node_types[0].ids;
  entities.insert(entities.end(), held_out.unseen_entities.begin(), held_out.unseen_entities.end());
  Names relations;
  for (const Relation& relation : graph.relations) relations.push_back(relation.name);
  relations.insert(relations.end(), held_out.unseen_relations.begin(), held_out.unseen_relations.end());
  Names lines;
  for (const Fact& fact : test ? held_out.test : held_out.validation)
    lines.push_back(
        fmt::format("{} {} {}", entities.at(fact.head), relations.at(fact.relation), entities.at(fact.tail)));
  return lines;
}

TEST(Triples, NamesStayAsTheyAreWritten) {
  const Graph graph = graph_in({{"train.txt", "007\tis\t7\nNA\tis\tNew York\n#1\tis\t\"Al\" Y, Jr.\n"}});
  EXPECT_EQ(graph.node_types[0].count, 6);
  const Names edges = edges_of(graph);
  EXPECT_EQ(std::set(edges.begin(), edges.end()),
            (std::set<std::string>{"007 is 7", "NA is New York", "#1 is \"Al\" Y, Jr."}));
}

TEST(Triples, FilesAsPeopleSaveThemGiveOneGraph) {
  for (const auto& [name, text] :
       Files{{"train.txt",
              "\xEF\xBB\xBF"
              "c\tq\ta\r\n\r\na\tlikes\tb"},
             {"Train.TXT", "a likes b\nc  q a\n"},
             {"train.tsv", "Head\tTail\tRelation\na\tb\tlikes\nc\ta\tq\n"},
             {"train.csv", "subject;predicate;object;score\n\"a\";likes;b;1\nc;q;a;2\n"},
             {"train.tsv.gz", "\"a\"\t\"likes\"\t\"b\"\n\"c\"\t\"q\"\t\"a\"\n"},
             {"training.txt", "a, likes, b\nc, q, a\n"},
             {"raw/train.txt.gz", "a\tlikes\tb\nc\tq\ta\n"}}) {
    EXPECT_EQ(edges_of(graph_in({{name, text}})), (Names{"a likes b", "c q a"})) << name;
  }
}

TEST(Triples, OneFileIsLeftForTheTrainerToSplit) {
  const Scratch scratch;
  const Graph graph = load_graph(scratch.write("facts.txt", "a\tlikes\tb\n"));
  EXPECT_TRUE(graph.held_out.has_value());
  EXPECT_EQ(held_out_triples(graph, true).size() + held_out_triples(graph, false).size(), 0);
  EXPECT_EQ(edges_of(load_graph(scratch.write("manifest.txt", "triples:\n  train: facts.txt\n"))),
            Names{"a likes b"});
}

TEST(Triples, HeldOutNamesDoNotChangeTheGraph) {
  const Graph graph = graph_in(
      {{"train.txt", "b\tq\tc\n"}, {"valid.txt", "c\tq\tb\n"}, {"test.txt", "a\tq\tb\nb\tnew\tc\n"}});
  EXPECT_EQ(graph.node_types[0].ids, (Names{"b", "c"}));
  EXPECT_EQ(graph.relations.size(), 1);
  EXPECT_EQ(held_out_triples(graph, false), Names{"c q b"});
  EXPECT_EQ(held_out_triples(graph, true), (Names{"a q b", "b new c"}));
}

TEST(Triples, ATripleStaysOnlyInItsLastPart) {
  const Files files{{"train.txt", "a\tq\tb\na\tq\tb\nb\tq\tc\nc\tq\ta\n"},
                    {"valid.txt", "b\tq\tc\nc\tq\ta\n"},
                    {"test.txt", "c\tq\ta\n"}};
  const Graph graph = graph_in(files);
  EXPECT_EQ(edges_of(graph), Names{"a q b"});
  EXPECT_EQ(held_out_triples(graph, false), Names{"b q c"});
  EXPECT_TRUE(mentions(notes_on(files), {"1 training triple(s) repeat", "1 test triple(s) are also training",
                                         "also validation"}));
}

TEST(Triples, DictionariesFixTheOrder) {
  const Files files{{"train.txt", "a\tq\tb c\n"},
                    {"entities.dict", "1\ta\n0\tb c\n2\tlonely\n"},
                    {"relations.dict", "0\tunused\n1\tq\n"}};
  const Graph graph = graph_in(files);
  EXPECT_EQ(graph.node_types[0].ids, (Names{"b c", "a", "lonely"}));
  EXPECT_EQ(graph.relations[1].name, "q");
  EXPECT_TRUE(
      refused(with(files, {{"train.txt", "a\tq\tz\n"}}), {"train.txt:1", "'z' is not in the dictionary"}));
  EXPECT_TRUE(refused(with(files, {{"entities.dict", "a\t0\n"}}), {"entities.dict:1", "before the name"}));
  EXPECT_TRUE(refused(with(files, {{"entities.dict", "0\ta\n0\tb\n"}}), {"entities.dict:2", "twice"}));
}

TEST(Triples, DoubtfulFilesAreRefused) {
  for (const BadInput& bad : std::vector<BadInput>{{"a\tq\tb\t-1\n", {"train.txt:1", "4 field(s)"}},
                                                   {"a\tq\tb\nc\tq\n", {"train.txt:2", "2 field(s)"}},
                                                   {"# Exported: today\na\tq\tb\n", {"train.txt:2", "title"}},
                                                   {"a\t\tb\n", {"empty"}},
                                                   {"\n", {"no triples"}},
                                                   {"a\tb\tq\nb\tc\tq\nc\ta\tq\n", {"head, tail, relation"}},
                                                   {"a\tq\t\xFF\n", {"UTF-8"}}}) {
    EXPECT_TRUE(refused({{"train.txt", bad.input}}, bad.message));
  }
  EXPECT_TRUE(refused({{"train.txt", "a\tq\tb\n"}, {"test.txt", "a\tq\tb\n"}}, {"no triple is left"}));
  EXPECT_TRUE(refused({{"train.txt", "a\tq\tb\n"}, {"train.tsv", "a\tq\tb\n"}}, {"train.tsv and train.txt"}));
}

TEST(Triples, SlipsOfTheKeyboardGetNotes) {
  std::string text = "a\teffect\tgene\na\tIs\tb\n";
  for (int line = 0; line < 10; ++line) text += fmt::format("a\tis\t{}\n", line);
  EXPECT_TRUE(mentions(notes_on({{"train.txt", text}}), {"'effect'; if that is a header", "'Is'"}));
}

TEST(OpenKe, TriplesAreHeadTailRelation) {
  const Files files{{"entity2id.txt", "3\r\n00260881\t0\r\nb\t2\r\nNew York\t1\r\n"},
                    {"relation2id.txt", "2\nq\t0\nlikes\t1\n"},
                    {"train2id.txt", "2\n0 2 1\n1\t0\t0"},
                    {"test2id.txt", "1\n2 1 0\n"},
                    {"test2id_all.txt", "1\n3 2 1 0\n"}};
  const Graph graph = graph_in(files);
  EXPECT_EQ(edges_of(graph), (Names{"New York q 00260881", "00260881 likes b"}));
  EXPECT_EQ(held_out_triples(graph, true), Names{"b q New York"});
  for (const BadInput& bad :
       std::vector<BadInput>{{"2000000000\n0 1 0\n", {"promises 2000000000", "1 follow"}},
                             {"99999999999999\n", {"train2id.txt:1", "2147483647"}},
                             {"0 1 0\n", {"number of lines"}},
                             {"1\n0 1 2\n", {"head, tail, relation"}},
                             {"1\n3 1 0\n", {"an entity's id"}}}) {
    EXPECT_TRUE(refused(with(files, {{"train2id.txt", bad.input}}), bad.message));
  }
  EXPECT_TRUE(refused(with(files, {{"entity2id.txt", ""}}), {"entity2id.txt is missing"}));
}

const Files kPeople{
    {"people_stripped.nt.gz",
     "# A comment.\n<http://x/ann> <http://x/o#knows> <http://x/bob> .\n\n"
     "<http://x/bob> <http://x/o#in> <http://x/red> .\n<http://x/cy> <http://x/o#in> <http://x/blue> .\n"},
    {"people_whole.n3", "unread"},
    {"trainingSet.tsv",
     "person\tid\tlabel_team\nhttp://x/ann\t1.0\thttp://x/red\nhttp://x/cy\t2.0\thttp://x/blue\n"},
    {"testSet.tsv", "id\tlabel_team\tperson\n3.0\thttp://x/red\t<http://x/bob>\n"},
    {"completeDataset.tsv", "unread"}};

TEST(Rdf, LabelColumnsAreFoundInAnyOrder) {
  EXPECT_EQ(labels_of(graph_in(kPeople).node_types[0]),
            (Names{"http://x/ann http://x/red train", "http://x/bob http://x/red test",
                   "http://x/cy http://x/blue train"}));
}

TEST(Rdf, OneTableHoldsClassesSeveralClassesOrNumbers) {
  const auto labels = [](const std::string& table) {
    return labels_of(graph_in({{"g.ttl", "<a> <p> <b> ."}, {"labels.csv", table}}).node_types[0]);
  };
  EXPECT_EQ(labels("node,kind,split\na,1.0,train\nb,1,Test\n"), (Names{"a 1 train", "b 1 test"}));
  EXPECT_EQ(labels("node,kind\na,x\na,y\nb,y\n"), (Names{"a 1,1", "b 0,1"}));
  EXPECT_EQ(labels("node,weight\na,0.5\nb,\n"), Names{"a 0.5"});
}

TEST(Rdf, AManifestNamesFilesAndColumnsAndDropsPredicates) {
  const std::string keys =
      "rdf: {files: people_stripped.nt.gz, train: trainingSet.tsv, id: person, label: id, task: "
      "regression}\n";
  const Graph graph = graph_in(with(kPeople, {{"graph.yaml", keys + "drop: [in]\n"}}));
  EXPECT_EQ(edges_of(graph), Names{"http://x/ann http://x/o#knows http://x/bob"});
  EXPECT_EQ(labels_of(graph.node_types[0]), (Names{"http://x/ann 1", "http://x/cy 2"}));
  EXPECT_EQ(graph.node_types[0].count, 3);
  EXPECT_TRUE(refused(with(kPeople, {{"graph.yaml", keys + "drop: [knos]\n"}}), {"did you mean 'knows'"}));
  EXPECT_TRUE(refused({{"graph.yaml", "format: turtle"}}, {"graph.yaml:1", "rdf"}));
}

TEST(Rdf, DoubtfulLabelsAreRefused) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"person\tlabel\nhttp://x/ann\ta\n", {"testSet.tsv:2", "both a training and a test"}},
           {"person\tlabel\nhttp://x/bob\ta\nhttp://x/dan\ta\n", {"testSet.tsv:3", "not in the graph"}},
           {"person\tage\tteam\nhttp://x/bob\t3\ta\n", {"`label`"}},
           {"person\tid\nhttp://x/bob\t3\n", {"`label`"}},
           {"http://x/bob\ta\n", {"no header"}}}) {
    EXPECT_TRUE(refused(with(kPeople, {{"testSet.tsv", bad.input}}), bad.message));
  }
  EXPECT_TRUE(refused({{"a.nt", "#"}, {"b.ttl", "#"}}, {"a.nt, b.ttl"}));
}

TEST(Rdf, EveryTermHasItsOwnOneLineId) {
  const Graph graph = graph_in({{"g.ttl", R"(@prefix x: <http://x/> .
      _:n x:p x:a, <http://x/a>, "http://x/a", "_:n", <_:n>, "a"@EN, "a"@en, "a"^^x:t, "a", "a\\n", """a
""", "\u00e9\U0001F600", "\u2028\u0000\"", "\uD800" .)"}});
  const Names& ids = graph.node_types[0].ids;
  EXPECT_EQ(std::set(ids.begin(), ids.end()),
            (std::set<std::string>{"_:n", "http://x/a", R"("http://x/a")", R"("_:n")", "<_:n>", R"("a"@en)",
                                   R"("a"^^<http://x/t>)", R"("a")", R"("a\\n")", R"("a\n")",
                                   "\"\u00e9\U0001F600\"", R"("\u2028\u0000\"")", R"("\uD800")"}));
}

TEST(Rdf, BlankNodesOfTwoFilesStayApart) {
  const Graph graph = graph_in({{"a.nt", "_:n <x:p> <x:o> .\n"},
                                {"b.nt", "_:n <x:p> <x:o> .\n"},
                                {"graph.yaml", "rdf: {files: [a.nt, b.nt]}"}});
  EXPECT_EQ(graph.node_types[0].count, 3);
}

TEST(Rdf, BadSyntaxIsRefusedAndNoLineIsSkipped) {
  EXPECT_TRUE(
      refused({{"g.nt", "<x:a> <x:p> <x:b> .\n<x:a> <x:p> <x:b c> .\n"}}, {"g.nt:2", "not valid RDF"}));
  EXPECT_TRUE(refused({{"g.nt", "<x:a> <x:p> <x:b> .\n<x:a> <x:p> \"cut"}}, {"g.nt:2"}));
  EXPECT_TRUE(refused({{"g.ttl", "y:a <x:p> <x:b> ."}}, {"'y:a'", "@prefix"}));
  for (const char* opening : {"(", "[ <x:p> "}) {
    std::string nested = "<x:a> <x:p> ";
    for (int depth = 0; depth < 200000; ++depth) nested += opening;
    EXPECT_TRUE(refused({{"g.ttl", nested}}, {"nested"}));
  }
}

TEST(Rdf, AFileCutInsideAStatementIsRefused) {
  const std::string whole = "@prefix x: <x:> .\nx:a x:p x:b .\n";
  const std::string last =
      R"(<x:c> a x:d ; x:p [ x:q ( 1 -2.5e3 true _:n ) ], "\u00e9"@en-GB, """a "b" """^^x:t, 'c' .)";
  const Scratch scratch;
  for (std::size_t kept = 1; kept < last.size(); ++kept) {
    const std::string path = scratch.write("g.ttl", whole + last.substr(0, kept));
    EXPECT_TRUE(refuses([&] { load_graph(path); }, {"g.ttl"})) << last.substr(0, kept);
  }
}

TEST(KnowledgeGraphs, AnyTriplesReadBackWhateverTheirOrder) {
  const auto name = rc::gen::map(
      rc::gen::resize(4, rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab01 ,;#\"@-.\\")))),
      [](const std::string& middle) { return "<" + middle + ">"; });
  EXPECT_TRUE(holds([&] {
    auto triples =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<std::tuple<std::string, std::string, std::string>>>(
            rc::gen::tuple(name, name, name)));
    const auto read = [&] {
      std::string text = "head\trelation\ttail\n";
      for (const auto& [head, relation, tail] : triples)
        text += fmt::format("{}\t{}\t{}\n", head, relation, tail);
      testing::internal::CaptureStderr();
      Graph graph = graph_in({{"train.txt", text}});
      testing::internal::GetCapturedStderr();
      return graph;
    };
    const Graph graph = read();
    std::set<std::string> expected;
    for (const auto& [head, relation, tail] : triples)
      expected.insert(fmt::format("{} {} {}", head, relation, tail));
    const Names edges = edges_of(graph);
    RC_ASSERT(std::set(edges.begin(), edges.end()) == expected);
    std::ranges::shuffle(triples, std::mt19937(*rc::gen::arbitrary<unsigned>()));
    const Graph shuffled = read();
    RC_ASSERT(edges_of(shuffled) == edges);
    RC_ASSERT(shuffled.node_types[0].ids == graph.node_types[0].ids);
    // However a relation is named, a metapath along it can be spelt.
    const Metapath last = metapath_along(graph, 0, {hops_from(graph, 0).back()});
    RC_ASSERT(parse_metapath(graph, last.name).hops == last.hops);
  }));
}

TEST(KnowledgeGraphs, PublicSetsHaveTheirPublishedSizes) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  for (const auto& [name, expected] :
       std::map<std::string, std::vector<std::size_t>>{{"aifb", {8285, 45, 29043, 0, 0}},
                                                       {"fb15k-237", {14541, 237, 272115, 17535, 20466}},
                                                       {"wn18rr", {40943, 11, 86835, 3034, 3134}},
                                                       {"umls", {135, 46, 5216, 652, 661}}}) {
    const Graph graph = load_graph(name);
    EXPECT_EQ((std::vector{graph.node_types[0].ids.size(), graph.relations.size(), edges_of(graph).size(),
                           held_out_triples(graph, false).size(), held_out_triples(graph, true).size()}),
              expected);
  }
  const Labels labels = load_graph("aifb").node_types[0].labels.value_or(Labels());
  EXPECT_EQ(std::ranges::count(labels.split, Part::train), 140);
  EXPECT_EQ(std::ranges::count(labels.split, Part::test), 36);
}

}  // namespace
}  // namespace metafuse
