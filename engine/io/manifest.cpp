#include "engine/io/manifest.h"

#include <algorithm>
#include <filesystem>

#include "engine/error.h"
#include "engine/formats/format_keys.h"
#include "engine/io/array_file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/yaml_file.h"

namespace metafuse {
namespace {

class ManifestParser : YamlFile {
 public:
  ManifestParser(const std::string& yaml, const std::string& origin, const std::string& folder)
      : YamlFile(yaml, origin), manifest_{.origin = origin, .folder = folder} {}

  Manifest parse() {
    const YAML::Node& top = root();
    const bool known_format = names_format(top);
    if (!known_format)
      check_keys(top, "a manifest", {"name", "folder", "nodes", "edges", "metapaths", "link", "download"});
    if (top["folder"]) manifest_.folder = std::filesystem::path(path(top, "folder")).lexically_normal();
    manifest_.name = text_or(top, "name", manifest_.origin);
    if (known_format) {
      manifest_.format = read_format_keys(*this, manifest_.folder);
      manifest_.link = text_or(top, "link", "");
      // One entry, of no type, says how the format's labels are read.
      read_label_keys(top, manifest_.nodes.emplace_back());
    } else {
      add_nodes_and_edges(top);
    }
    for (const YAML::Node& entry : list(top, "metapaths")) {
      if (!entry.IsScalar()) refuse(entry, "a metapath is one word; write it like movie-actor-movie");
      manifest_.metapaths.push_back(entry.Scalar());
    }
    if (top["download"]) add_downloads(top["download"]);
    return manifest_;
  }

 private:
  void add_nodes_and_edges(const YAML::Node& root) {
    for (const YAML::Node& entry : list(root, "edges")) add_edges(entry);
    if (manifest_.edges.empty()) refuse(root, "there are no `edges`; list at least one relation");
    if (const YAML::Node nodes = root["nodes"]; nodes && !nodes.IsNull()) {
      check_keys(nodes, "`nodes`", {});
      for (const auto& entry : nodes) add_nodes(entry.first, entry.second);
    }
    // Only the node types say whether a list of columns is one id or several.
    for (std::size_t index = 0; index < manifest_.edges.size(); ++index)
      add_edge_columns(root["edges"][index], manifest_.edges[index]);
    if (root["link"]) set_link(root);
  }

  std::string path(const YAML::Node& map, const char* key) const {
    return (std::filesystem::path(manifest_.folder) / text(map, key)).string();
  }

  /// A name that metapaths can spell.
  std::string name(const YAML::Node& map, const char* key) const {
    std::string word = text(map, key);
    if (word.find_first_of(",@\n") != std::string::npos) {
      refuse(map,
             fmt::format(
                 "the name {} holds a comma, an @ or a line break, which metapaths cannot spell; rename it",
                 shown(word)));
    }
    return word;
  }

  /// One name or a list of them; none if the value is not there.
  std::vector<std::string> column_names(const YAML::Node& value) const {
    if (!value) return {};
    std::vector<std::string> names;
    const auto add = [&](const YAML::Node& name) {
      if (!name.IsScalar() || name.Scalar().empty())
        refuse(value,
               "a column's name is missing; write it as the header does, in quotes if it holds a colon");
      if (std::ranges::contains(names, name.Scalar()))
        refuse(value, fmt::format("{} is listed twice; delete one", shown(name.Scalar())));
      names.push_back(name.Scalar());
    };
    if (!value.IsSequence()) add(value);
    for (std::size_t index = 0; value.IsSequence() && index < value.size(); ++index) add(value[index]);
    return names;
  }

  /// The index of the key's value among `choices`.
  std::optional<std::size_t> choice(const YAML::Node& map, const char* key,
                                    const std::vector<std::string>& choices) const {
    if (!map[key]) return std::nullopt;
    const std::string word = text(map, key);
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
      refuse(map[key], fmt::format("`{}` cannot be {}; {}", key, shown(word), suggestion(word, choices)));
    return found - choices.begin();
  }

  std::optional<std::int32_t> count(const YAML::Node& map, const char* key) const {
    if (!map[key]) return std::nullopt;
    const std::int64_t number = parse_integer(text(map, key)).value_or(0);
    if (number < 1 || number > INT32_MAX)
      refuse(map[key], fmt::format("`{}` must be a whole number from 1 to 2147483647", key));
    return static_cast<std::int32_t>(number);
  }

  void check_needs(const YAML::Node& entry, std::initializer_list<const char*> options,
                   const char* needed) const {
    for (const char* option : options) {
      if (entry[option] && !entry[needed])
        refuse(entry, fmt::format("`{}` needs `{}`; add that too", option, needed));
    }
  }

  ListSeparators list_separators(const YAML::Node& entry, const std::vector<std::string>& columns) const {
    const YAML::Node lists = entry["lists"];
    if (!lists) return {};
    if (columns.empty()) refuse(lists, "no column here can hold a list; drop `lists`");
    check_keys(lists, "`lists`", columns);
    ListSeparators separators;
    for (const auto& list : lists) {
      const std::string separator = text(lists, list.first.Scalar().c_str());
      separators[list.first.Scalar()] = separator == "none" ? "" : separator;
    }
    return separators;
  }

  std::vector<IdColumns> end_columns(const YAML::Node& value, const std::string& type) const {
    const auto nodes = std::ranges::find(manifest_.nodes, type, &Manifest::Nodes::type);
    const std::size_t parts = nodes == manifest_.nodes.end() ? 0 : nodes->table.id.size();
    std::vector<IdColumns> ids;
    if (!value.IsSequence() || value.size() == 0 || (parts > 1 && value[0].IsScalar())) {
      ids.push_back(column_names(value));
    } else {
      for (const YAML::Node& id : value) ids.push_back(column_names(id));
    }
    for (const IdColumns& id : ids) {
      if (id.empty() || (id.size() > 1 && parts > 0 && id.size() != parts))
        refuse(value, fmt::format("an id of {} takes {} column(s), not {}; name as many", type,
                                  std::max<std::size_t>(parts, 1), id.size()));
    }
    return ids;
  }

  void add_edge_columns(const YAML::Node& entry, Manifest::Edges& edges) const {
    check_needs(entry, {"type_column", "lists"}, "columns");
    const YAML::Node columns = entry["columns"];
    if (!columns) return;
    if (!columns.IsSequence() || columns.size() != 2) {
      refuse(columns,
             fmt::format(
                 "`columns` names those of {} and of {}; write it like [a, b] or, for several, [a, [b1, b2]]",
                 edges.from, edges.to));
    }
    edges.columns.ends = {end_columns(columns[0], edges.from), end_columns(columns[1], edges.to)};
    std::vector<std::string> single;
    for (const std::vector<IdColumns>& end : edges.columns.ends) {
      for (const IdColumns& id : end) {
        if (id.size() == 1) single.push_back(id[0]);
      }
    }
    edges.columns.lists = list_separators(entry, single);
    if (entry["type_column"]) edges.columns.type = text(entry, "type_column");
    if (entry["type_column"] && is_numpy_path(edges.file))
      refuse(entry, "`type_column` needs a text table with a header; save the edges as CSV");
  }

  NodeColumns node_columns(const YAML::Node& entry) const {
    NodeColumns table{
        .file = path(entry, "file"), .id = column_names(entry["id"]), .labels = column_names(entry["label"])};
    if (table.id.empty()) refuse(entry, "`file` needs `id`; name the column that holds the nodes' ids");
    if (entry["labels"]) refuse(entry, "with `file`, labels come from a column; name it with `label`");
    if (entry["count"]) refuse(entry, "with `file`, the table's rows are the nodes; drop `count`");
    std::vector<std::string> listable = table.labels;
    for (const FeatureKind kind : {FeatureKind::numeric, FeatureKind::categorical, FeatureKind::text}) {
      for (const std::string& column : column_names(entry[kFeatureKindNames[static_cast<int>(kind)]])) {
        table.features.push_back({column, kind});
        if (kind != FeatureKind::text) listable.push_back(column);
      }
    }
    if (entry["features"] && !table.features.empty())
      refuse(entry, "features come from `features` or from the table's columns; drop one of the two");
    table.lists = list_separators(entry, listable);
    if (entry["split"]) table.split = text(entry, "split");
    table.max_words = count(entry, "max_words").value_or(table.max_words);
    table.keep_first = choice(entry, "repeated_ids", {"refuse", "keep_first"}) == 1U;
    table.add_unlisted = choice(entry, "unlisted_ids", {"refuse", "add"}) == 1U;
    return table;
  }

  SplitFiles split_files(const YAML::Node& entry) const {
    const auto optional_path = [&](const YAML::Node& map, const char* key) {
      return map[key] ? path(map, key) : "";
    };
    SplitFiles files{.validation = optional_path(entry, "validation"), .test = optional_path(entry, "test")};
    const YAML::Node negatives = entry["negatives"];
    if (!negatives) return files;
    check_keys(negatives, "`negatives`", {"train", "validation", "test"});
    for (const char* part : {"validation", "test"}) {
      if (negatives[part] && !entry[part])
        refuse(negatives,
               fmt::format("{0} negatives need {0} links; add `{0}` beside the relation's `file`", part));
    }
    files.training_negatives = optional_path(negatives, "train");
    files.validation_negatives = optional_path(negatives, "validation");
    files.test_negatives = optional_path(negatives, "test");
    return files;
  }

  void set_link(const YAML::Node& root) {
    manifest_.link = text(root, "link");
    std::vector<std::string> names(manifest_.edges.size());
    std::ranges::transform(manifest_.edges, names.begin(), &Manifest::Edges::name);
    const auto is_link = [&](const Manifest::Edges& edges) {
      return manifest_.link == edges.name ||
             (!edges.columns.type.empty() && manifest_.link.starts_with(edges.name + "."));
    };
    if (std::ranges::none_of(manifest_.edges, is_link)) {
      refuse(root["link"], fmt::format("no relation is called {}; {}", shown(manifest_.link),
                                       suggestion(manifest_.link, names)));
    }
  }

  void add_edges(const YAML::Node& entry) {
    check_keys(
        entry, "a relation",
        {"name", "from", "to", "file", "columns", "type_column", "lists", "validation", "test", "negatives"});
    Manifest::Edges edges{.from = name(entry, "from"), .to = name(entry, "to"), .file = path(entry, "file")};
    edges.name = entry["name"] ? name(entry, "name") : edges.from + "_" + edges.to;
    edges.split = split_files(entry);
    for (const Manifest::Edges& other : manifest_.edges) {
      if (other.name == edges.name &&
          std::minmax(other.from, other.to) == std::minmax(edges.from, edges.to)) {
        refuse(entry, fmt::format("two relations between {} and {} are called {}; give each its own `name`",
                                  edges.from, edges.to, shown(edges.name)));
      }
    }
    for (const std::string& type : {edges.from, edges.to}) {
      if (!std::ranges::contains(joined_types_, type)) joined_types_.push_back(type);
    }
    manifest_.edges.push_back(std::move(edges));
  }

  void read_label_keys(const YAML::Node& entry, Manifest::Nodes& nodes) const {
    if (const auto task = choice(entry, "task", {"classification", "multilabel", "regression"}))
      nodes.task = std::array{LabelKind::one_class, LabelKind::several_classes, LabelKind::numbers}[*task];
    if (entry["unlabelled"]) nodes.unlabelled = text(entry, "unlabelled");
    if (const auto mark = choice(entry, "decimal", {".", ","})) nodes.table.decimal_mark = ".,"[*mark];
  }

  void add_nodes(const YAML::Node& key, const YAML::Node& entry) {
    Manifest::Nodes& nodes = manifest_.nodes.emplace_back();
    nodes.type = key.Scalar();
    // Nearly always a misspelling, which would otherwise part a type's features from its edges.
    if (!std::ranges::contains(joined_types_, nodes.type)) {
      refuse(key, fmt::format("no relation has the node type {}; {}", shown(nodes.type),
                              suggestion(nodes.type, joined_types_)));
    }
    if (entry.IsNull()) return;
    check_keys(entry, "a node type",
               {"file", "id", "numeric", "categorical", "text", "label", "lists", "decimal", "max_words",
                "repeated_ids", "unlisted_ids", "features", "binarise", "labels", "count", "ids", "split",
                "task", "unlabelled"});
    check_needs(
        entry,
        {"id", "numeric", "categorical", "text", "label", "lists", "decimal", "repeated_ids", "unlisted_ids"},
        "file");
    check_needs(entry, {"max_words"}, "text");
    check_needs(entry, {"binarise"}, "features");
    if (entry["file"]) nodes.table = node_columns(entry);
    check_needs(entry, {"unlabelled", "split", "task"}, entry["file"] ? "label" : "labels");
    read_label_keys(entry, nodes);
    nodes.text_ids = choice(entry, "ids", {"text"}).has_value();
    if (nodes.text_ids && !entry["file"] && (entry["features"] || entry["labels"] || entry["count"]))
      refuse(entry,
             "with `features`, `labels` or `count`, ids are row numbers; to name the rows, add a `file` and "
             "its `id`");
    if (entry["features"]) nodes.features = path(entry, "features");
    if (entry["labels"]) nodes.labels = path(entry, "labels");
    if (entry["split"] && !entry["file"]) nodes.split = path(entry, "split");
    if (entry["binarise"] && !YAML::convert<bool>::decode(entry["binarise"], nodes.binarise)) {
      refuse(entry, "`binarise` is a switch; write true or false");
    }
    nodes.count = count(entry, "count");
  }

  void add_downloads(const YAML::Node& block) {
    check_keys(block, "`download`", {"credit", "files"});
    if (block["credit"]) manifest_.credit = text(block, "credit");
    for (const YAML::Node& entry : list(block, "files")) {
      check_keys(entry, "a download", {"name", "url", "sha256"});
      Manifest::Download file{text(entry, "name"), text(entry, "url"), lower_case(text(entry, "sha256"))};
      if (file.name.find('/') != std::string::npos || file.name.starts_with('.')) {
        refuse(entry, "a download's `name` must be a plain file name; remove the folder or the leading dot");
      }
      manifest_.downloads.push_back(std::move(file));
    }
  }

  Manifest manifest_;
  std::vector<std::string> joined_types_;
};

}  // namespace

Manifest parse_manifest(const std::string& text, const std::string& origin, const std::string& folder) {
  return ManifestParser(text, origin, folder).parse();
}

}  // namespace metafuse
