#include "engine/formats/hgb_names.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "engine/formats/field_lines.h"
#include "engine/io/cell_splitter.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// The sets for link prediction leave out the inner key.
YAML::Node info_section(const YAML::Node& root, const char* file, const char* inner) {
  if (!root[file] || !root[file].IsMap()) return YAML::Node(YAML::NodeType::Map);
  return root[file][inner] ? root[file][inner] : root[file];
}

HgbNames::Names numbered_names(const YAML::Node& map) {
  HgbNames::Names names;
  if (!map.IsMap()) return names;
  for (const auto& entry : map) {
    const std::optional<std::int64_t> number = parse_integer(entry.first.Scalar());
    const YAML::Node name = entry.second.IsMap() ? entry.second["meaning"] : entry.second;
    if (number && name && name.IsScalar() && !name.Scalar().empty()) names[*number] = name.Scalar();
  }
  return names;
}

/// As YAML, which takes the bare NaN that JSON does not.
HgbNames names_in_json(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  const YAML::Node root = YAML::Load(text);
  HgbNames names{numbered_names(info_section(root, "node.dat", "node type")),
                 numbered_names(info_section(root, "link.dat", "link type"))};
  if (const YAML::Node classes = info_section(root, "label.dat", "node type"); classes.IsMap()) {
    for (const auto& entry : classes) {
      if (const auto type = parse_integer(entry.first.Scalar()))
        names.classes[*type] = numbered_names(entry.second);
    }
  }
  return names;
}

HgbNames names_in_tables(const std::string& path) {
  HgbNames names;
  std::vector<std::string> header;
  for (FieldLines lines(path, '\t'); lines.next();) {
    std::vector<std::string> cells(lines.fields().begin(), lines.fields().end());
    std::erase(cells, "");
    const std::optional<std::int64_t> number = parse_integer(cells[0]);
    if (!number) header = cells;
    if (!number || cells.size() != header.size() || header.back() != "MEANING") continue;
    if (header[0] == "LINK") {
      names.relations[*number] = cells.back();
    } else if (header[0] == "TYPE" && cells.size() == 2) {
      names.types[*number] = lower_case(cells.back());
    } else if (const auto label = parse_integer(cells[cells.size() == 3 ? 1 : 0]);
               label && header[0] == "TYPE") {
      names.classes[*number][*label] = cells.back();
    }
  }
  return names;
}

}  // namespace

HgbNames read_hgb_names(const std::string& path) {
  if (path.empty()) return {};
  const std::string text = read_text(path);
  try {
    return trimmed(text).starts_with('{') ? names_in_json(text) : names_in_tables(path);
  } catch (const YAML::Exception& error) {
    note(fmt::format("{}:{}: this is not valid JSON, so types, relations and classes go by their numbers",
                     path, error.mark.line + 1));
    return {};
  }
}

}  // namespace metafuse
