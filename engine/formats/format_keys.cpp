#include "engine/formats/format_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/formats/folder.h"
#include "engine/formats/formats.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// One name or a list of them.
std::vector<std::string> names_under(const YamlFile& yaml, const YAML::Node& map, const char* key) {
  if (map[key] && map[key].IsScalar()) return {yaml.text(map, key)};
  std::vector<std::string> names;
  for (const YAML::Node& entry : yaml.list(map, key)) {
    if (!entry.IsScalar())
      yaml.refuse(entry, fmt::format("`{}` is a list of names; put this one in quotes", key));
    names.push_back(entry.Scalar());
  }
  return names;
}

std::string path_under(const YamlFile& yaml, const YAML::Node& map, const char* key,
                       const std::string& folder) {
  return map[key] ? path_in(folder, yaml.text(map, key)) : "";
}

TripleFiles read_triple_keys(const YamlFile& yaml, const YAML::Node& block, const std::string& folder) {
  yaml.check_keys(block, "`triples`", {"train", "validation", "test", "entities", "relations"});
  const auto file = [&](const char* key) { return path_under(yaml, block, key, folder); };
  return {path_in(folder, yaml.text(block, "train")), file("validation"), file("test"), file("entities"),
          file("relations")};
}

RdfFiles read_rdf_keys(const YamlFile& yaml, const YAML::Node& block, const std::string& folder) {
  yaml.check_keys(block, "`rdf`",
                  {"files", "labels", "train", "validation", "test", "id", "label", "split", "task"});
  const auto file = [&](const char* key) { return path_under(yaml, block, key, folder); };
  const auto word = [&](const char* key) { return yaml.text_or(block, key, ""); };
  RdfFiles files{.graphs = names_under(yaml, block, "files"),
                 .labels = file("labels"),
                 .train = file("train"),
                 .validation = file("validation"),
                 .test = file("test"),
                 .id = word("id"),
                 .label = word("label"),
                 .split = word("split"),
                 .numbers = word("task") == "regression"};
  if (files.graphs.empty()) yaml.refuse(block, "`files` is missing; list the .nt or .ttl files");
  for (std::string& name : files.graphs) name = path_in(folder, name);
  if (block["train"] && (block["labels"] || block["split"]))
    yaml.refuse(
        block,
        "give either one table as `labels`, with its `split` column, or one for each of `train` and `test`");
  if (block["task"] && !files.numbers)
    yaml.refuse(block["task"], "here `task` can only be regression; classes need no key, so drop it");
  return files;
}

}  // namespace

bool names_format(const YAML::Node& root) {
  return root.IsMap() && (root["format"] || root["rdf"] || root["triples"]);
}

FormatFiles read_format_keys(const YamlFile& yaml, const std::string& folder) {
  const YAML::Node& root = yaml.root();
  FormatFiles format{.name = lower_case(yaml.text_or(root, "format", root["rdf"] ? "rdf" : "triples"))};
  if (!std::ranges::contains(format_names(), format.name))
    yaml.refuse(root["format"], fmt::format("{} is not a format; {}", shown(format.name),
                                            suggestion(format.name, format_names())));
  std::vector<std::string> keys{"name", "folder", "format", "download"};
  if (format.name == "rdf" || format.name == "triples") keys.push_back(format.name);
  if (format.name == "rdf" || format.name == "dgl")
    keys.insert(keys.end(), {"task", "unlabelled", "decimal"});
  if (format.name == "ogb") keys.emplace_back("split");
  if (format.name == "tu") keys.emplace_back("targets");
  if (format.name != "tu") keys.insert(keys.end(), {"drop", "metapaths", "link"});
  yaml.check_keys(root, fmt::format("a manifest of the format {}", format.name), keys);

  format.drop = names_under(yaml, root, "drop");
  format.split = yaml.text_or(root, "split", "");
  format.targets = yaml.text_or(root, "targets", "");
  if (root["targets"] && format.targets != "labels" && format.targets != "attributes")
    yaml.refuse(root["targets"], "`targets` picks one of the graphs' two files; write labels or attributes");
  if (root["triples"]) format.triples = read_triple_keys(yaml, root["triples"], folder);
  if (root["rdf"]) format.rdf = read_rdf_keys(yaml, root["rdf"], folder);
  return format;
}

}  // namespace metafuse
