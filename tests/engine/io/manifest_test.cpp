#include "engine/io/manifest.h"

#include "engine/io/datasets.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

TEST(Manifest, PathsAreRelativeToIt) {
  const Manifest manifest = parse_manifest(
      "nodes:\n  a: {features: x.npy, binarise: true, count: 3}\n"
      "edges:\n  - {from: a, to: b, file: /data/e.txt}\nmetapaths: [a-b-a, a-@a_b-b]\n",
      "g.yaml", "here");
  EXPECT_EQ(manifest.nodes.at(0).features, "here/x.npy");
  EXPECT_TRUE(manifest.nodes.at(0).binarise);
  EXPECT_EQ(manifest.nodes.at(0).count, 3);
  EXPECT_EQ(manifest.edges.at(0).name, "a_b");
  EXPECT_EQ(manifest.edges.at(0).file, "/data/e.txt");
  EXPECT_EQ(manifest.metapaths, (std::vector<std::string>{"a-b-a", "a-@a_b-b"}));
}

TEST(Manifest, FaultsNameTheLineAndTheRemedy) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"metapath: [a]", {"g.yaml:3", "did you mean 'metapaths'"}},
           {"nodes:\n  movie: {featuers: x.npy}", {"g.yaml:4", "did you mean 'features'"}},
           {"nodes:\n  movies: {count: 2}", {"g.yaml:4", "did you mean 'movie'"}},
           {"nodes:\n  movie: {count: 2}\n  movie: {count: 3}", {"g.yaml:5", "twice"}},
           {"edges: []", {"g.yaml:3", "twice"}},
           {"nodes:\n  movie: {count: 3000000000}", {"g.yaml:4", "2147483647"}},
           {"nodes:\n  movie: {labels: }", {"g.yaml:4", "`labels` needs one value"}},
           {"nodes:\n  movie: {split: s.txt}", {"`split` needs `labels`"}},
           {"nodes:\n  movie: {features: x, binarise: 2}", {"true or false"}},
           {"nodes: [movie]", {"g.yaml:3", "key: value"}},
           {"metapaths: movie-actor", {"g.yaml:3", "list"}},
           {"metapaths: [[movie, actor]]", {"one word"}},
           {"  - {from: movie, file: e.txt}", {"g.yaml:3", "`to` is missing"}},
           {"  - {name: stars, from: actor, to: movie, file: f.txt}", {"g.yaml:3", "own `name`"}},
           {"  - {from: 'a,b', to: movie, file: f.txt}", {"comma"}},
           {"download: {files: [{name: ../x, url: u, sha256: s}]}", {"plain file name"}},
           {"nodes: {movie: [", {"not valid YAML"}},
           {"---\n{name: other},", {"g.yaml:4", "stray comma"}},
           {"---\nname: other", {"second YAML document"}},
       }) {
    const std::string text = "edges:\n  - {name: stars, from: movie, to: actor, file: e.txt}\n" + bad.input;
    EXPECT_TRUE(refuses([&] { parse_manifest(text, "g.yaml", ""); }, bad.message)) << bad.input;
  }
  EXPECT_TRUE(refuses([] { parse_manifest("", "g.yaml", ""); }, {"g.yaml:1", "edges"}));
  EXPECT_TRUE(refuses([] { parse_manifest("name: x", "g.yaml", ""); }, {"no `edges`"}));
}

TEST(Manifest, PublicSetsDownloadExactlyTheFilesThatTheyRead) {
  ASSERT_FALSE(public_set_names().empty());
  for (const std::string& name : public_set_names()) {
    const Manifest manifest = find_manifest(name);
    std::set<std::string> read;
    for (const auto& nodes : manifest.nodes)
      read.insert({nodes.features, nodes.labels, nodes.split, nodes.table.file});
    for (const auto& edges : manifest.edges) {
      const auto& [validation, test, training_negatives, validation_negatives, test_negatives] = edges.split;
      for (const std::string& file :
           {edges.file, validation, test, training_negatives, validation_negatives, test_negatives})
        read.insert(file.substr(0, file.find(':', manifest.folder.size())));
    }
    read.erase("");
    std::set<std::string> fetched;
    for (const auto& file : manifest.downloads) {
      fetched.insert(fmt::format("{}/{}", manifest.folder, file.name));
      EXPECT_TRUE(file.url.starts_with("https://") && file.sha256.size() == 64) << file.name;
    }
    // A known format finds its own files.
    if (manifest.format.name.empty()) {
      EXPECT_EQ(read, fetched);
    }
    EXPECT_FALSE(manifest.credit.empty());
  }
}

}  // namespace
}  // namespace metafuse
