#include "engine/inspect/describe_structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "engine/inspect/hop_lists.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

std::string features_cell(const Features& features) {
  if (const auto* dense = std::get_if<DenseMatrix>(&features)) return fmt::format("{} dense", dense->columns);
  if (const auto* sparse = std::get_if<SparseMatrix>(&features))
    return fmt::format("{} sparse", sparse->columns);
  return "none";
}

void describe_node_types(const Graph& graph, TextReport& report) {
  const std::vector<std::vector<bool>> linked = linked_nodes(graph);
  std::vector<TextReport::Row> rows;
  for (std::size_t index = 0; index < linked.size(); ++index) {
    const NodeType& type = graph.node_types[index];
    const auto cold = std::count(linked[index].begin(), linked[index].end(), false);
    const auto unlabelled = type.labels ? std::ranges::count(type.labels->classes, kNoLabel) : type.count;
    rows.push_back({std::to_string(type.count), features_cell(type.features),
                    std::to_string(type.count - unlabelled), std::to_string(cold), type.name});
    if (cold == 0) continue;
    const auto first = std::find(linked[index].begin(), linked[index].end(), false) - linked[index].begin();
    report.warn(fmt::format("{} of {} {} nodes are cold, with no edge to another node, such as {}", cold,
                            type.count, type.name, shown(type.id(static_cast<std::int32_t>(first)))));
  }
  TextReport::heading(fmt::format("Node types: {}", rows.size()));
  report.table({"nodes", "features", "labelled", "cold", "type"}, std::move(rows));
}

struct LargestDegree {
  std::size_t degree = 0;
  std::string description;
};

/// Adds three cells: the share of nodes with a neighbour, and among those the median and the largest degree.
void add_degree_cells(const Graph& graph, Hop hop, const HopLists& lists, TextReport::Row& row,
                      LargestDegree& hub) {
  const NodeType& type = graph.node_types[hop_end(graph, reversed(hop))];
  std::vector<std::size_t> degrees;
  for (const std::int32_t node : lists.starts()) degrees.push_back(lists.neighbours(node).size());
  row.push_back(percentage(static_cast<double>(degrees.size()), type.count));
  if (degrees.empty()) {
    row.insert(row.end(), {"-", "-"});
    return;
  }
  const auto largest = std::ranges::max_element(degrees);
  const std::size_t most = *largest;
  if (most > hub.degree) {
    hub = {most, fmt::format("{} {}, with {} neighbours on {}", type.name,
                             shown(type.id(lists.starts()[largest - degrees.begin()])), most,
                             graph.relations[hop.relation].name)};
  }
  const auto middle = degrees.begin() + std::ssize(degrees) / 2;
  std::ranges::nth_element(degrees, middle);
  row.insert(row.end(), {std::to_string(*middle), std::to_string(most)});
}

void describe_relations(const Graph& graph, TextReport& report) {
  std::vector<std::int32_t> order(graph.relations.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::int32_t index) {
    const Relation& relation = graph.relations[index];
    return std::tuple(-std::ssize(relation.from_nodes), std::string_view(relation.name), index);
  });
  std::vector<TextReport::Row> rows;
  LargestDegree hub;
  std::int64_t all_edges = 0;
  for (const std::int32_t index : order) {
    const Relation& relation = graph.relations[index];
    const std::int64_t edges = std::ssize(relation.from_nodes);
    all_edges += edges;
    TextReport::Row& row = rows.emplace_back(1, std::to_string(edges));
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      const HopLists lists(graph, {index, direction});
      if (direction == Direction::forward) row.push_back(std::to_string(edges - lists.pairs()));
      add_degree_cells(graph, {index, direction}, lists, row, hub);
    }
    row.push_back(graph.node_types.size() == 1
                      ? relation.name
                      : fmt::format("{}: {} to {}", relation.name, graph.node_types[relation.from].name,
                                    graph.node_types[relation.to].name));
    if (edges == 0) report.warn(fmt::format("the relation {} has no edges", relation.name));
  }
  TextReport::heading(fmt::format("Relations: {}, with {} edges", rows.size(), all_edges));
  report.table({"edges", "repeats", "from", "median", "most", "to", "median", "most", "relation"},
               std::move(rows));
  if (hub.degree == 0) return;
  TextReport::line("from, to: the share of that end's nodes that have an edge, and then their degrees");
  TextReport::line("the largest hub is " + hub.description);
}

}  // namespace

std::vector<std::vector<bool>> linked_nodes(const Graph& graph) {
  std::vector<std::vector<bool>> linked;
  linked.reserve(graph.node_types.size());
  for (const NodeType& type : graph.node_types) linked.emplace_back(type.count);
  for (const Relation& relation : graph.relations) {
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      if (relation.from == relation.to && relation.from_nodes[edge] == relation.to_nodes[edge]) continue;
      linked[relation.from][relation.from_nodes[edge]] = true;
      linked[relation.to][relation.to_nodes[edge]] = true;
    }
  }
  return linked;
}

void describe_structure(const Graph& graph, TextReport& report) {
  describe_node_types(graph, report);
  describe_relations(graph, report);
}

}  // namespace metafuse
