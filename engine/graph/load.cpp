#include "engine/graph/load.h"

#include <algorithm>
#include <deque>
#include <filesystem>

#include "engine/error.h"
#include "engine/formats/formats.h"
#include "engine/graph/demo.h"
#include "engine/graph/load_labels.h"
#include "engine/graph/table_features.h"
#include "engine/io/datasets.h"
#include "engine/io/edge_table.h"
#include "engine/io/feature_file.h"
#include "engine/io/messages.h"
#include "engine/io/spelling.h"

namespace metafuse {
namespace {

/// So that the order of a file's rows does not matter.
void sort_edges(Relation& relation) {
  std::vector<std::uint64_t> pairs(relation.from_nodes.size());
  for (std::size_t edge = 0; edge < pairs.size(); ++edge)
    pairs[edge] = std::uint64_t(relation.from_nodes[edge]) << 32U | std::uint64_t(relation.to_nodes[edge]);
  std::ranges::sort(pairs);
  for (std::size_t edge = 0; edge < pairs.size(); ++edge) {
    relation.from_nodes[edge] = static_cast<std::int32_t>(pairs[edge] >> 32U);
    relation.to_nodes[edge] = static_cast<std::int32_t>(pairs[edge]);
  }
}

class GraphLoader {
 public:
  GraphLoader(const Manifest& manifest, const FeatureEncodings& encodings, bool reads_label_files = true)
      : manifest_(manifest), encodings_(encodings), reads_label_files_(reads_label_files) {}

  Graph load() {
    graph_.name = manifest_.name;
    graph_.metapaths = manifest_.metapaths;
    graph_.link = manifest_.link;
    for (const Manifest::Nodes& nodes : manifest_.nodes) add_type(nodes);
    for (const Manifest::Edges& edges : manifest_.edges) read_relations(edges);
    for (const PossibleLists& column : possible_lists_) column.refuse_lists();
    for (std::int32_t type = 0; type < std::ssize(types_); ++type) number_named_nodes(type);
    for (Relation& relation : graph_.relations) {
      if (has_text_ids(relation.from) || has_text_ids(relation.to) || !relation.columns.ends[0].empty())
        sort_edges(relation);
    }
    return std::move(graph_);
  }

 private:
  /// A type's ids are row numbers, if it has a count, or else names.
  struct TypeInProgress {
    Manifest::Nodes wanted;
    std::optional<NodeCount> count;
    std::optional<NodeNames> names;
    std::optional<NodeTable> table;

    EdgeEnd end() { return {wanted.type, count, names ? &*names : nullptr}; }
  };

  bool has_text_ids(std::int32_t type) const {
    const std::optional<NodeNames>& names = types_[type].names;
    return names && names->is_text();
  }

  std::int32_t find_or_add_type(const std::string& name) {
    const auto index =
        std::ranges::find(graph_.node_types, name, &NodeType::name) - graph_.node_types.begin();
    if (index == std::ssize(types_)) add_type({.type = name});
    return static_cast<std::int32_t>(index);
  }

  void add_type(const Manifest::Nodes& nodes) {
    TypeInProgress& reading = types_.emplace_back(nodes);
    NodeType& type = graph_.node_types.emplace_back(NodeType{.name = nodes.type});
    const std::string& table = nodes.table.file;
    if (table.empty()) reading.count = read_arrays(nodes, type);
    if (reading.count) {
      type.count = reading.count->nodes;
      type.count_origin = reading.count->origin;
      return;
    }
    const auto is_in_columns = [&](const Manifest::Edges& edges) {
      return !edges.columns.ends[0].empty() && (edges.from == nodes.type || edges.to == nodes.type);
    };
    type.text_ids = nodes.text_ids || !table.empty() || std::ranges::any_of(manifest_.edges, is_in_columns);
    NodeNames& names = reading.names.emplace(nodes.type, type.text_ids);
    if (table.empty()) return;
    reading.table.emplace(reading.wanted, names);
    type.count_origin = table;
    if (!nodes.table.add_unlisted) names.close(table);
  }

  std::optional<NodeCount> read_arrays(const Manifest::Nodes& nodes, NodeType& type) const {
    std::optional<NodeCount> count;
    if (nodes.count) count = {*nodes.count, fmt::format("`count` in {}", manifest_.origin)};
    if (!nodes.features.empty()) {
      type.features = read_features(nodes.features, nodes.binarise);
      const auto* dense = std::get_if<DenseMatrix>(&type.features);
      const std::int32_t rows = dense != nullptr ? dense->rows : std::get<SparseMatrix>(type.features).rows;
      if (count && count->nodes != rows) {
        throw InputError(
            "{}: there are {} rows, but {} gives {} nodes; give one row for each node, or drop `count`",
            nodes.features, rows, count->origin, count->nodes);
      }
      count = {rows, nodes.features};
    }
    if (nodes.labels.empty()) return count;
    if (reads_label_files_) type.labels = load_labels(nodes, count);
    if (!count) {
      count = {type.labels ? static_cast<std::int32_t>(type.labels->classes.size()) : count_label_rows(nodes),
               nodes.labels};
    }
    return count;
  }

  std::vector<std::string> label_columns_in(const std::string& file) const {
    std::vector<std::string> columns;
    for (const Manifest::Nodes& nodes : manifest_.nodes) {
      if (std::error_code missing; std::filesystem::equivalent(nodes.table.file, file, missing))
        columns.insert(columns.end(), nodes.table.labels.begin(), nodes.table.labels.end());
    }
    return columns;
  }

  void read_relations(const Manifest::Edges& edges) {
    const std::int32_t from = find_or_add_type(edges.from);
    const std::int32_t to = find_or_add_type(edges.to);
    TypedEdges read = read_edge_table(edges.file, edges.columns, {types_[from].end(), types_[to].end()},
                                      label_columns_in(edges.file));
    std::ranges::move(read.possible_lists, std::back_inserter(possible_lists_));
    if (read.ids[0].empty()) note(fmt::format("{}: the relation {} has no edges", edges.file, edges.name));

    Relation relation{.name = edges.name,
                      .from = from,
                      .to = to,
                      .file = edges.file,
                      .split = edges.split,
                      .columns = edges.columns};
    if (read.type_names.empty()) {
      relation.from_nodes.assign(read.ids[0].begin(), read.ids[0].end());
      relation.to_nodes.assign(read.ids[1].begin(), read.ids[1].end());
      graph_.relations.push_back(std::move(relation));
      return;
    }
    const std::size_t first = graph_.relations.size();
    relation.family = edges.name;
    for (const std::string& value : read.type_names) {
      relation.name = fmt::format("{}.{}", edges.name, value);
      graph_.relations.push_back(relation);
    }
    for (std::size_t edge = 0; edge < read.types.size(); ++edge) {
      Relation& member = graph_.relations[first + read.types[edge]];
      member.from_nodes.push_back(static_cast<std::int32_t>(read.ids[0][edge]));
      member.to_nodes.push_back(static_cast<std::int32_t>(read.ids[1][edge]));
    }
  }

  /// Puts the nodes in the order of their ids, and only then makes a table's cells into features and labels.
  void number_named_nodes(std::int32_t index) {
    TypeInProgress& reading = types_[index];
    if (!reading.names) return;
    NodeType& type = graph_.node_types[index];
    IdTable& ids = reading.names->ids();
    if (!reading.wanted.text_ids) refuse_float_twins(ids, type.name, manifest_.origin);
    const std::vector<std::int32_t> renumbered = ids.sort();
    const auto renumber = [&](std::vector<std::int32_t>& nodes) {
      for (std::int32_t& node : nodes) node = renumbered[node];
    };
    for (Relation& relation : graph_.relations) {
      if (relation.from == index) renumber(relation.from_nodes);
      if (relation.to == index) renumber(relation.to_nodes);
    }
    note_near_twins(ids, manifest_.origin, "ids of " + type.name);
    type.count = ids.size();
    bool row_numbers = !type.text_ids;
    for (std::int32_t node = 0; node < type.count && row_numbers; ++node)
      row_numbers = ids[node] == std::to_string(node);
    if (!row_numbers) type.ids = ids.strings();
    if (!reading.table) return;

    const Manifest::Nodes& nodes = reading.wanted;
    reading.table->renumber(renumbered);
    const auto saved = encodings_.find(type.name);
    encode_features(*reading.table, nodes.table, saved == encodings_.end() ? "" : saved->second, type);
    if (!nodes.features.empty())
      type.features =
          in_node_order(read_features(nodes.features, nodes.binarise), *reading.table, nodes.features);
    if (!nodes.table.labels.empty()) type.labels = load_labels(nodes, *reading.table);
  }

  const Manifest& manifest_;
  const FeatureEncodings& encodings_;
  bool reads_label_files_;
  Graph graph_;
  std::deque<TypeInProgress> types_;  ///< A table refers to its entry, which must not move.
  std::vector<PossibleLists> possible_lists_;
};

}  // namespace

Graph load_graph(const std::string& name_or_path, const FeatureEncodings& encodings) {
  if (name_or_path == "demo") return demo_graph();
  const Manifest manifest = find_fetched_manifest(name_or_path);
  if (!manifest.format.name.empty()) return read_format(manifest);
  return GraphLoader(manifest, encodings).load();
}

Graph load_without_labels(Manifest manifest, const FeatureEncodings& encodings) {
  if (!manifest.format.name.empty()) return read_format(manifest);
  for (Manifest::Nodes& nodes : manifest.nodes) {
    nodes.table.labels.clear();
    nodes.table.split.clear();
  }
  return GraphLoader(manifest, encodings, /*reads_label_files=*/false).load();
}

}  // namespace metafuse
