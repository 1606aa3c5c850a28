#include "engine/inspect/describe_graph_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "engine/inspect/describe_labels.h"
#include "engine/inspect/describe_structure.h"
#include "engine/inspect/fingerprint.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// Equal for graphs that message passing of up to this many rounds cannot tell apart.
std::vector<std::uint64_t> graph_fingerprints(const GraphSet& set) {
  constexpr int kRounds = 6;
  const NodeType& nodes = set.joined.node_types[0];
  std::vector<std::uint64_t> colours(nodes.count);
  for (std::int32_t node = 0; node < nodes.count; ++node)
    colours[node] = row_fingerprint(nodes.features, node);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::uint64_t> next(colours.size());
    std::ranges::transform(colours, next.begin(), [](std::uint64_t colour) { return fingerprint({colour}); });
    for (std::size_t index = 0; index < set.joined.relations.size(); ++index) {
      const Relation& relation = set.joined.relations[index];
      for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
        next[relation.from_nodes[edge]] += fingerprint({2 * index, colours[relation.to_nodes[edge]]});
        next[relation.to_nodes[edge]] += fingerprint({2 * index + 1, colours[relation.from_nodes[edge]]});
      }
    }
    colours = std::move(next);
  }
  std::vector<std::uint64_t> prints(set.graphs.count);
  for (std::size_t graph = 0; graph < prints.size(); ++graph) {
    prints[graph] = std::accumulate(colours.begin() + set.first_nodes[graph],
                                    colours.begin() + set.first_nodes[graph + 1], std::uint64_t{0});
  }
  return prints;
}

void warn_of_copied_graphs(const GraphSet& set, TextReport& report) {
  const std::vector<std::uint64_t> prints = graph_fingerprints(set);
  std::unordered_map<std::uint64_t, std::int32_t> first_with;
  std::vector<std::int32_t> copies;
  for (std::int32_t graph = 0; graph < set.graphs.count; ++graph) {
    if (!first_with.emplace(prints[graph], graph).second) copies.push_back(graph);
  }
  if (copies.empty()) return;
  report.warn(fmt::format(
      "{} graphs look the same as an earlier one, as {} does as {}; a split that parts them overlaps",
      copies.size(), shown(set.graphs.id(copies[0])),
      shown(set.graphs.id(first_with.at(prints[copies[0]])))));
}

void describe_graph_sizes(const GraphSet& set, TextReport& report) {
  std::vector<double> nodes(set.graphs.count);
  std::vector<double> edges(set.graphs.count);
  for (std::size_t graph = 0; graph < nodes.size(); ++graph)
    nodes[graph] = set.first_nodes[graph + 1] - set.first_nodes[graph];
  for (const Relation& relation : set.joined.relations) {
    for (const std::int32_t node : relation.from_nodes)
      ++edges[std::ranges::upper_bound(set.first_nodes, node) - set.first_nodes.begin() - 1];
  }
  TextReport::heading(fmt::format("Graphs: {}", set.graphs.count));
  TextReport::line("nodes in each: " + spread_of(nodes));
  TextReport::line(fmt::format("edges in each{}: {}", set.undirected ? ", counting both directions" : "",
                               spread_of(edges)));
  if (const auto bare = std::ranges::count(edges, 0.0); bare > 0)
    report.warn(fmt::format("{} of {} graphs have no edges", bare, set.graphs.count));
}

}  // namespace

void describe_graph_set(const GraphSet& set, TextReport& report) {
  describe_graph_sizes(set, report);
  describe_structure(set.joined, report);
  if (!set.type_names.empty()) {
    TextReport::heading("Kinds of node");
    describe_balance({.class_names = set.type_names, .classes = set.type_of}, {}, report);
  }
  if (set.graphs.labels) {
    TextReport::heading("Labels of the graphs");
    describe_balance(*set.graphs.labels, {}, report);
  }
  warn_of_copied_graphs(set, report);
}

}  // namespace metafuse
