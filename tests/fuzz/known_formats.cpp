// A folder in a known format: the format's name, and then its files.
#include <map>

#include "engine/formats/folder.h"
#include "engine/graph/given_links.h"
#include "engine/graph/graph_set.h"
#include "engine/graph/load.h"
#include "engine/io/id_table.h"
#include "tests/fuzz/fuzz_input.h"

namespace metafuse {
namespace {

void check_folder(const std::string& folder, bool many_graphs) {
  if (many_graphs) {
    const GraphSet set = load_graph_set(folder);
    check_graph(set.joined);
    check_graph({.node_types = {set.graphs}});
    fuzz_check(std::ssize(set.first_nodes) == set.graphs.count + 1);
    fuzz_check(load_graph_set(folder, set.joined.node_types[0].feature_encoding).type_of == set.type_of);
    return;
  }
  const Graph graph = load_graph(folder);
  check_graph(graph);
  for (const NodeType& type : graph.node_types) {
    fuzz_check(IdTable(type.ids).size() == std::ssize(type.ids));
    for (const std::string& id : type.ids)
      fuzz_check(!graph.held_out || (!id.empty() && id.find_first_of("\r\n") == std::string::npos));
  }
  if (has_held_out_links(graph))
    check_graph(split_links(graph, link_targets(graph, ""), {}).front().messages);
}

}  // namespace
}  // namespace metafuse

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace metafuse;
  static const FuzzFolder folder;
  static const std::map<std::string_view, std::vector<std::string>> kFiles{
      {"triples", {"train.txt", "test.txt", "entities.dict", "relations.dict"}},
      {"openke", {"train2id.txt", "test2id.txt", "entity2id.txt", "relation2id.txt"}},
      {"ntriples", {"g.nt", "train.tsv", "test.tsv"}},
      {"turtle", {"g.ttl", "labels.csv"}},
      {"tu",
       {"M_graph_indicator.txt", "M_A.txt", "M_graph_labels.txt", "M_node_labels.txt", "M_edge_labels.txt",
        "M_node_attributes.txt"}},
      {"dgl", {"meta.yaml", "a", "b", "c"}},
      {"hgb", {"node.dat", "link.dat", "link.dat.test", "label.dat", "label.dat.test", "info.dat"}},
      {"ogb",
       {"num-node-dict.csv", "relations/a___r___b/edge.csv", "node-feat/a/node-feat.csv",
        "node-label/a/node-label.csv", "split/s/a/train.csv", "split/s/a/valid.csv", "split/s/a/test.csv"}}};
  const std::vector<std::string_view> parts = fuzz_parts(data, size, 8);
  const auto format = kFiles.find(parts[0]);
  if (format == kFiles.end() || (parts[0] == "dgl" && may_name_other_folders(parts[1]))) return -1;
  const std::string name(parts[0]);
  for (std::size_t file = 0; file < format->second.size(); ++file) {
    const std::string path = folder.write(path_in(name, format->second[file]), parts[file + 1]);
    if (parts[file + 1].empty()) std::filesystem::remove(path);
  }
  try {
    check_folder(path_in(folder.root(), name), name == "tu");
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
