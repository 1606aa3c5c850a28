#include "engine/formats/dgl_meta.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "engine/formats/folder.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/yaml_file.h"

namespace metafuse {

DglMeta read_dgl_meta(const std::string& folder) {
  const std::string path = require_in(folder, "meta.yaml", "a folder in DGL's format");
  const YamlFile yaml(read_text(path), path);
  const YAML::Node& root = yaml.root();
  const auto file_of = [&](const YAML::Node& entry) {
    yaml.check_keys(entry, "an entry", {});
    return path_in(folder, yaml.text(entry, "file_name"));
  };
  yaml.check_keys(root, "meta.yaml", {});
  if (yaml.text_or(root, "version", "1.0.0") != "1.0.0")
    yaml.refuse(root["version"], "only version 1.0.0 of DGL's format is known; write that");

  DglMeta meta;
  std::vector<std::string> types;
  for (const YAML::Node& entry : yaml.list(root, "node_data")) {
    meta.nodes.push_back({file_of(entry), yaml.text_or(entry, "ntype", "_V"),
                          yaml.text_or(entry, "node_id_field", "node_id"),
                          yaml.text_or(entry, "graph_id_field", "graph_id")});
    if (std::ranges::contains(types, meta.nodes.back().type))
      yaml.refuse(entry, fmt::format("two entries have the type {}; give each its own `ntype`",
                                     shown(meta.nodes.back().type)));
    types.push_back(meta.nodes.back().type);
  }
  std::set<std::vector<std::string>> edge_types;
  for (const YAML::Node& entry : yaml.list(root, "edge_data")) {
    const std::string file = file_of(entry);
    std::vector<std::string> names;
    for (const YAML::Node& name : yaml.list(entry, "etype")) names.push_back(name.Scalar());
    if (!entry["etype"]) names = {"_V", "_E", "_V"};
    if (names.size() != 3 || names[1].empty())
      yaml.refuse(entry, "`etype` is three names; write it like [author, writes, paper]");
    if (!edge_types.insert(names).second)
      yaml.refuse(entry, "two entries have this `etype`; give each its own");
    const auto type = [&](const std::string& name) {
      const auto found = std::ranges::find(types, name);
      if (found == types.end())
        yaml.refuse(entry, fmt::format("no entry of `node_data` has the type {}; {}", shown(name),
                                       suggestion(name, types)));
      return static_cast<std::int32_t>(found - types.begin());
    };
    meta.edges.push_back(
        {file, names[1], type(names[0]), type(names[2]), yaml.text_or(entry, "src_id_field", "src_id"),
         yaml.text_or(entry, "dst_id_field", "dst_id"), yaml.text_or(entry, "graph_id_field", "graph_id")});
  }
  if (meta.edges.empty()) yaml.refuse(root, "there is no `edge_data`; list at least one file under it");
  if (root["graph_data"] && !root["graph_data"].IsNull()) meta.graph_file = file_of(root["graph_data"]);
  return meta;
}

}  // namespace metafuse
