#include "engine/graph/load.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/formats/formats.h"
#include "engine/graph/demo.h"
#include "engine/graph/load_labels.h"
#include "engine/io/datasets.h"
#include "engine/io/edge_file.h"
#include "engine/io/feature_file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

class GraphLoader {
 public:
  explicit GraphLoader(const Manifest& manifest) : manifest_(manifest) {}

  Graph load() {
    graph_.name = manifest_.name;
    graph_.metapaths = manifest_.metapaths;
    graph_.link = manifest_.link;
    for (const Manifest::Nodes& nodes : manifest_.nodes) read_nodes(nodes);
    for (const Manifest::Edges& edges : manifest_.edges) read_relation(edges);
    for (std::int32_t type = 0; type < std::ssize(graph_.node_types); ++type) {
      if (!ends_[type].count) number_mentioned_nodes(type);
    }
    for (std::size_t index = 0; index < edge_ids_.size(); ++index) {
      const EdgeIds ids = std::move(edge_ids_[index]);
      graph_.relations[index].from_nodes.assign(ids[0].begin(), ids[0].end());
      graph_.relations[index].to_nodes.assign(ids[1].begin(), ids[1].end());
    }
    return std::move(graph_);
  }

 private:
  std::int32_t find_or_add_type(const std::string& name) {
    const auto index = std::ranges::find(ends_, name, &EdgeEnd::type) - ends_.begin();
    if (index == std::ssize(ends_)) {
      ends_.push_back({.type = name});
      graph_.node_types.push_back({.name = name});
    }
    return static_cast<std::int32_t>(index);
  }

  void read_nodes(const Manifest::Nodes& nodes) {
    const std::int32_t index = find_or_add_type(nodes.type);
    NodeType& type = graph_.node_types[index];
    std::optional<NodeCount>& count = ends_[index].count;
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
    if (!nodes.labels.empty()) {
      type.labels = load_labels(nodes, count);
      if (!count) count = {static_cast<std::int32_t>(type.labels->classes.size()), nodes.labels};
    }
    if (count) {
      type.count = count->nodes;
      type.count_origin = count->origin;
    }
  }

  void read_relation(const Manifest::Edges& edges) {
    const std::int32_t from = find_or_add_type(edges.from);
    const std::int32_t to = find_or_add_type(edges.to);
    graph_.relations.push_back(
        {.name = edges.name, .from = from, .to = to, .file = edges.file, .split = edges.split});
    edge_ids_.push_back(read_edges(edges.file, {ends_[from], ends_[to]}));
    if (edge_ids_.back()[0].empty())
      note(fmt::format("{}: the relation {} has no edges", edges.file, edges.name));
  }

  /// Gives a type the nodes that edges mention, in the order of their ids, so that a large id costs nothing.
  void number_mentioned_nodes(std::int32_t index) {
    std::vector<std::vector<std::int64_t>*> columns;
    for (std::size_t relation = 0; relation < edge_ids_.size(); ++relation) {
      auto& [from_ids, to_ids] = edge_ids_[relation];
      if (graph_.relations[relation].from == index) columns.push_back(&from_ids);
      if (graph_.relations[relation].to == index) columns.push_back(&to_ids);
    }
    std::vector<std::int64_t> ids;
    for (const auto* column : columns) ids.insert(ids.end(), column->begin(), column->end());
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());

    NodeType& type = graph_.node_types[index];
    if (ids.size() > INT32_MAX) {
      throw InputError("{}: {} has more than 2^31 - 1 nodes; split the type", manifest_.origin, type.name);
    }
    type.count = static_cast<std::int32_t>(ids.size());
    if (ids.empty() || ids.back() == type.count - 1) return;
    for (const std::int64_t id : ids) type.ids.push_back(std::to_string(id));
    for (auto* column : columns) {
      for (std::int64_t& id : *column) id = std::ranges::lower_bound(ids, id) - ids.begin();
    }
  }

  const Manifest& manifest_;
  Graph graph_;
  std::vector<EdgeEnd> ends_;      ///< One per node type.
  std::vector<EdgeIds> edge_ids_;  ///< One per relation.
};

}  // namespace

Graph load_graph(const std::string& name_or_path, const FeatureEncodings& /*encodings*/) {
  if (name_or_path == "demo") return demo_graph();
  const Manifest manifest = find_fetched_manifest(name_or_path);
  if (!manifest.format.name.empty()) return read_format(manifest);
  return GraphLoader(manifest).load();
}

}  // namespace metafuse
