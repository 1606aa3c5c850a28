// A manifest, and the text files a, b and c that it may name, gzipped or not.
#include "engine/graph/link_split.h"
#include "engine/graph/load.h"
#include "engine/graph/supplied_links.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace metafuse;
  static const FuzzFolder folder;
  const std::vector<std::string_view> parts = fuzz_parts(data, size, 4);
  if (may_name_other_folders(parts[0])) return -1;
  folder.write("graph.yaml", parts[0]);
  for (int file = 0; file < 3; ++file) folder.write({"abc"[file]}, parts[file + 1]);
  try {
    const Graph graph = load_graph(folder.root());
    check_graph(graph);
    FeatureEncodings encodings;
    for (const NodeType& type : graph.node_types) {
      if (!type.feature_encoding.empty()) encodings[type.name] = type.feature_encoding;
    }
    if (!encodings.empty()) {
      // As for a saved model: b's features by a's encoding.
      folder.write("a", parts[2]);
      check_graph(load_graph(folder.root(), encodings));
    } else if (!graph.relations.empty()) {
      LinkSplit split{.messages = graph,
                      .unseen_ids = std::vector<std::vector<std::string>>(graph.node_types.size())};
      read_supplied_links(graph.relations[0], split);
      check_graph(split.messages);
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
