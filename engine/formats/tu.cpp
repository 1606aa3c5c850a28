#include "engine/formats/tu.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/formats/label_cells.h"
#include "engine/formats/number_rows.h"
#include "engine/io/id_table.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// What turns a node's label and attributes into features.
struct TuEncoding {
  std::vector<std::string> types;
  std::vector<double> means, deviations;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuEncoding, types, means, deviations)

TuEncoding saved_tu_encoding(const std::string& text) {
  try {
    auto encoding = nlohmann::json::parse(text).get<TuEncoding>();
    if (encoding.means.size() == encoding.deviations.size() &&
        IdTable(encoding.types).size() == std::ssize(encoding.types))
      return encoding;
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): refused below, like the rest.
  }
  throw InputError(
      "the model does not say how to read a TU folder's nodes; give one that train_graphclf saved");
}

/// A file of labels as the distinct ones, in order, and each line's index among them.
struct TuLabels {
  std::vector<std::string> names;
  std::vector<std::int32_t> of_line;
};

/// Several columns make one label, such as 3|1. With no file, every line has the label `otherwise`.
TuLabels read_tu_labels(const std::string& path, std::int64_t rows, std::string_view rows_are,
                        const std::string& otherwise) {
  if (path.empty()) return {{otherwise}, std::vector<std::int32_t>(rows)};
  const std::vector<double> values = read_number_rows<double>(path, rows, rows_are);
  IdTable table;
  TuLabels labels;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t width = std::ssize(values) / rows;
    const auto first = values.begin() + row * width;
    labels.of_line.push_back(table.add(fmt::format("{}", fmt::join(first, first + width, "|"))));
  }
  labels.names = table.strings();
  std::ranges::sort(labels.names, class_before);
  IdTable sorted(labels.names);
  for (std::int32_t& label : labels.of_line) label = sorted.add(table[label]);
  return labels;
}

class TuReader {
 public:
  explicit TuReader(const std::string& folder) : folder_(folder), name_(tu_name(folder)) {}

  GraphSet read(const std::string& targets, const std::string& encoding) {
    read_indicator();
    read_nodes(encoding);
    read_edges();
    if (encoding.empty()) read_targets(targets);  // A saved model needs none.
    return std::move(set_);
  }

 private:
  std::string part(std::string_view name) const {
    return find_in(folder_, {fmt::format("{}_{}.txt", name_, name)});
  }
  std::string required(std::string_view name) const {
    return require_in(folder_, fmt::format("{}_{}.txt", name_, name), "a TU folder");
  }

  /// The indicator alone counts the nodes: the edges would miss isolated ones.
  void read_indicator() {
    FieldLines lines(required("graph_indicator"), ',');
    while (lines.next_in_order()) {
      lines.expect(1, 1, "one graph's number on each line");
      graph_of_line_.push_back(
          static_cast<std::int32_t>(lines.integer(0, 1, INT32_MAX, "a graph's number") - 1));
    }
    if (graph_of_line_.empty() || graph_of_line_.size() > INT32_MAX)
      throw InputError("{}: there are {} nodes; give 1 to 2147483647, one on each line", lines.path(),
                       graph_of_line_.size());
    const auto count = static_cast<std::int32_t>(graph_of_line_.size());
    line_of_node_.resize(count);
    std::ranges::iota(line_of_node_, 0);
    std::ranges::sort(line_of_node_, {},
                      [&](std::int32_t line) { return std::pair(graph_of_line_[line], line); });

    NodeType& nodes = set_.joined.node_types.emplace_back(
        NodeType{.name = "node", .count = count, .count_origin = lines.path()});
    node_of_line_.resize(count);
    for (std::int32_t node = 0; node < count; ++node) {
      const std::int32_t line = line_of_node_[node];
      node_of_line_[line] = node;
      nodes.ids.push_back(std::to_string(line + 1));
      if (!graphs_.empty() && graphs_.back() == graph_of_line_[line]) continue;
      graphs_.push_back(graph_of_line_[line]);
      set_.first_nodes.push_back(node);
      set_.graphs.ids.push_back(std::to_string(graphs_.back() + 1));
    }
    set_.first_nodes.push_back(count);
    set_.graphs.name = "graph";
    set_.graphs.count = static_cast<std::int32_t>(graphs_.size());
    set_.graphs.count_origin = lines.path();
  }

  void read_nodes(const std::string& saved) {
    NodeType& nodes = set_.joined.node_types[0];
    const TuLabels labels = read_tu_labels(part("node_labels"), nodes.count, "nodes", "node");
    const std::string path = part("node_attributes");
    const std::vector<double> attributes =
        path.empty() ? std::vector<double>() : read_number_rows<double>(path, nodes.count, "nodes");
    const std::size_t width = attributes.size() / nodes.count;
    const TuEncoding encoding =
        saved.empty() ? fitted(labels.names, attributes, width) : saved_tu_encoding(saved);
    if (encoding.means.size() != width) {
      throw InputError(
          "{}: the nodes have {} attribute(s), but the model was trained on {}; give the same columns",
          folder_, width, encoding.means.size());
    }
    const IdTable types(encoding.types);
    SparseMatrix features{.rows = nodes.count, .columns = types.size() + static_cast<std::int32_t>(width)};
    for (const std::int32_t line : line_of_node_) {
      const std::string& label = labels.names[labels.of_line[line]];
      const std::optional<std::int32_t> type = types.find(label);
      if (!type) {
        throw InputError(
            "{}: node {} of graph {} has the label {}, which the model never saw; leave that graph out, or "
            "train on it too",
            folder_, line + 1, graph_of_line_[line] + 1, shown(label));
      }
      set_.type_of.push_back(*type);
      features.indices.push_back(*type);
      features.values.push_back(1);
      for (std::int32_t column = 0; column < static_cast<std::int32_t>(width); ++column) {
        features.indices.push_back(types.size() + column);
        features.values.push_back(feature_value(
            (attributes[line * width + column] - encoding.means[column]) / encoding.deviations[column], path,
            line, column));
      }
      features.offsets.push_back(std::ssize(features.indices));
    }
    nodes.features = compact(std::move(features));
    nodes.feature_encoding = nlohmann::json(encoding).dump();
    set_.type_names = encoding.types;
  }

  static TuEncoding fitted(const std::vector<std::string>& types, const std::vector<double>& attributes,
                           std::size_t width) {
    TuEncoding encoding{types, std::vector<double>(width), std::vector<double>(width)};
    if (width == 0) return encoding;
    const double rows = static_cast<double>(attributes.size()) / static_cast<double>(width);
    // Summing differences from the first row leaves a constant column with no deviation at all.
    for (std::size_t at = 0; at < attributes.size(); ++at)
      encoding.means[at % width] += attributes[at] - attributes[at % width];
    for (std::size_t column = 0; column < width; ++column)
      encoding.means[column] = attributes[column] + encoding.means[column] / rows;
    for (std::size_t at = 0; at < attributes.size(); ++at)
      encoding.deviations[at % width] += std::pow(attributes[at] - encoding.means[at % width], 2);
    for (double& deviation : encoding.deviations)
      deviation = deviation / rows > 0 ? std::sqrt(deviation / rows) : 1;
    return encoding;
  }

  void read_edges() {
    FieldLines lines(required("A"), ',');
    std::vector<std::array<std::int32_t, 3>> edges;  // The relation, then the two ends.
    while (lines.next()) {
      lines.expect(2, 2, "two nodes' numbers with a comma between them");
      const std::int64_t from = lines.integer(0, 1, std::ssize(node_of_line_), "a node's number") - 1;
      const std::int64_t to = lines.integer(1, 1, std::ssize(node_of_line_), "a node's number") - 1;
      if (graph_of_line_[from] != graph_of_line_[to]) {
        throw InputError(
            "{}: this edge joins graph {} to graph {}; number the nodes from 1 through all the graphs, not "
            "within each",
            lines.place(), graph_of_line_[from] + 1, graph_of_line_[to] + 1);
      }
      edges.push_back({0, node_of_line_[from], node_of_line_[to]});
    }
    const TuLabels labels = read_tu_labels(part("edge_labels"), std::ssize(edges), "edges", "edge");
    for (std::size_t edge = 0; edge < edges.size(); ++edge) edges[edge][0] = labels.of_line[edge];
    std::ranges::sort(edges);
    const auto repeats = std::ranges::unique(edges);
    if (!repeats.empty())
      note(fmt::format("{}: {} edge(s) repeat another and are merged with it", lines.path(), repeats.size()));
    edges.erase(repeats.begin(), repeats.end());
    if (const std::string unused = part("edge_attributes"); !unused.empty())
      note(unused + ": no model uses edge attributes, so these are not read");

    for (const std::string& name : labels.names)
      set_.joined.relations.push_back({.name = name, .file = lines.path()});
    set_.undirected = true;
    for (const auto& [relation, from, to] : edges) {
      set_.joined.relations[relation].from_nodes.push_back(from);
      set_.joined.relations[relation].to_nodes.push_back(to);
      set_.undirected = set_.undirected && std::ranges::binary_search(edges, std::array{relation, to, from});
    }
  }

  void read_targets(const std::string& targets) {
    const std::string classes = targets == "attributes" ? "" : part("graph_labels");
    const std::string quantities = targets == "labels" ? "" : part("graph_attributes");
    if (classes.empty() && quantities.empty()) {
      throw InputError(
          "{0}: the graphs have nothing to learn; add {1}_graph_labels.txt for classes or "
          "{1}_graph_attributes.txt for numbers",
          folder_, name_);
    }
    if (!classes.empty() && !quantities.empty())
      note(quantities +
           " is not read, as the graphs have classes; to learn it, write a graph.yaml with `format: tu` and "
           "`targets: attributes`");
    const std::string& path = classes.empty() ? quantities : classes;
    // Only this file shows the graphs with no node at the end of the set.
    const std::int64_t listed_graphs = std::max<std::int64_t>(graphs_.back() + 1, shape_of_rows(path).rows);
    const std::vector<double> all = read_number_rows<double>(path, listed_graphs, "graphs", Gaps::allowed);
    if (listed_graphs > set_.graphs.count)
      note(fmt::format("{}: {} graph(s) have no node and are left out", folder_,
                       listed_graphs - set_.graphs.count));
    const std::int64_t width = std::ssize(all) / listed_graphs;
    std::vector<double> values;
    for (const std::int32_t graph : graphs_)
      values.insert(values.end(), all.begin() + graph * width, all.begin() + (graph + 1) * width);
    set_.graphs.labels = numeric_labels(set_.graphs.count, values, "target",
                                        classes.empty() ? NumberLabels::quantities : NumberLabels::any);
  }

  std::string folder_, name_;
  GraphSet set_;
  std::vector<std::int32_t> graph_of_line_, line_of_node_, node_of_line_;
  std::vector<std::int32_t> graphs_;  ///< The numbers, from zero, of those that have a node.
};

}  // namespace

std::string tu_name(const std::string& folder) {
  std::vector<std::string> found;
  for (const std::string& name : names_in(folder)) {
    const std::string plain = plain_name(name);
    for (const std::string_view ending : {"_graph_indicator.txt", "_graph_labels.txt"}) {
      if (!plain.ends_with(ending)) continue;
      const std::string start = name.substr(0, plain.size() - ending.size());
      if (!std::ranges::contains(found, start)) found.push_back(start);
    }
  }
  if (found.size() > 1)
    throw InputError("{}: there are several TU sets here ({}); give each its own folder", folder,
                     listed(found));
  return found.empty() ? "" : found[0];
}

GraphSet read_tu(const std::string& folder, const std::string& targets, const std::string& encoding) {
  return TuReader(folder).read(targets, encoding);
}

}  // namespace metafuse
