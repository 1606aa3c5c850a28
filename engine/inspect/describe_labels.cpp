#include "engine/inspect/describe_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "engine/graph/metapath.h"
#include "engine/inspect/describe_structure.h"
#include "engine/inspect/fingerprint.h"
#include "engine/inspect/label_leaks.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

float label_value(const Labels& labels, std::int32_t node, std::size_t column) {
  return labels.values.values[node * labels.class_names.size() + column];
}

std::vector<std::int64_t> class_counts(const Labels& labels, const std::vector<std::int32_t>& nodes) {
  std::vector<std::int64_t> counts(labels.class_names.size());
  for (const std::int32_t node : nodes) {
    if (labels.kind == LabelKind::one_class) {
      ++counts[labels.classes[node]];
      continue;
    }
    for (std::size_t column = 0; column < counts.size(); ++column)
      counts[column] += label_value(labels, node, column) != 0 ? 1 : 0;
  }
  return counts;
}

void describe_classes(const Labels& labels, const std::vector<std::int32_t>& labelled, const NodeSplit& split,
                      TextReport& report) {
  const std::vector<std::int64_t> all = class_counts(labels, labelled);
  TextReport::Row header{"labelled", "share"};
  std::vector<std::vector<std::int64_t>> parts;
  if (!split.train.empty()) {
    header.insert(header.end(), {"training", "validation", "test"});
    for (const auto* nodes : {&split.train, &split.validation, &split.test})
      parts.push_back(class_counts(labels, *nodes));
  }
  header.emplace_back("class");
  std::vector<std::size_t> order(all.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple(-all[index], std::string_view(labels.class_names[index]));
  });
  std::vector<TextReport::Row> rows;
  std::vector<std::size_t> unlearnt;
  for (const std::size_t index : order) {
    TextReport::Row& row = rows.emplace_back(1, std::to_string(all[index]));
    row.push_back(percentage(static_cast<double>(all[index]), static_cast<double>(labelled.size())));
    for (const std::vector<std::int64_t>& counts : parts) row.push_back(std::to_string(counts[index]));
    row.push_back(labels.class_names[index]);
    if (!parts.empty() && parts[0][index] == 0 && all[index] > 0) unlearnt.push_back(index);
  }
  report.table(header, std::move(rows));
  if (!unlearnt.empty()) {
    report.warn(fmt::format("{} of {} classes have no training node and cannot be learnt, such as {}",
                            unlearnt.size(), all.size(), shown(labels.class_names[unlearnt[0]])));
  }
}

/// A node is in one part at most, so parts overlap only where one thing is listed under two ids.
void describe_copies(const Graph& graph, std::int32_t type, const NodeSplit& split,
                     const std::vector<std::int32_t>& held_out, TextReport& report) {
  const NodeType& nodes = graph.node_types[type];
  if (std::holds_alternative<std::monostate>(nodes.features)) return;
  std::vector<std::uint64_t> prints(nodes.count);
  for (std::int32_t node = 0; node < nodes.count; ++node)
    prints[node] = row_fingerprint(nodes.features, node);
  for (const Hop hop : hops_from(graph, type)) {
    const auto [from, to] = hop_edges(graph, hop);
    for (std::size_t edge = 0; edge < from.size(); ++edge)
      prints[from[edge]] +=
          fingerprint({static_cast<std::uint64_t>(hop.relation), static_cast<std::uint64_t>(to[edge])});
  }
  std::unordered_map<std::uint64_t, std::int32_t> trained_on;
  for (const std::int32_t node : split.train) trained_on.emplace(prints[node], node);
  const auto is_copy = [&](std::int32_t node) { return trained_on.contains(prints[node]); };
  const auto copies = std::ranges::count_if(held_out, is_copy);
  TextReport::line(
      fmt::format("{} held-out nodes have the features and the edges of a training node", copies));
  if (copies == 0) return;
  const std::int32_t copy = *std::ranges::find_if(held_out, is_copy);
  report.warn(fmt::format(
      "{} held-out {} nodes have the features and the edges of a training node, as {} has of {}; if they are "
      "the same things, the splits overlap",
      copies, nodes.name, shown(nodes.id(copy)), shown(nodes.id(trained_on.at(prints[copy])))));
}

void describe_leaks(const Graph& graph, std::int32_t type, const NodeSplit& split, TextReport& report) {
  TextReport::heading(
      fmt::format("What each relation alone says of the training labels of {}", graph.node_types[type].name));
  std::vector<TextReport::Row> rows;
  for (RelationEvidence& evidence : label_evidence(graph, type, split.train)) {
    rows.push_back({fmt::format("{:.0f}%", 100 * evidence.explained),
                    evidence.warning.empty() ? "no" : "likely", graph.relations[evidence.relation].name});
    if (!evidence.warning.empty()) report.warn(std::move(evidence.warning));
  }
  if (rows.empty())
    TextReport::line("there are too few different training labels, or no relations, to judge by");
  report.table({"explained", "leak", "relation"}, std::move(rows));
}

}  // namespace

void describe_balance(const Labels& labels, const NodeSplit& split, TextReport& report) {
  std::vector<std::int32_t> labelled;
  for (std::int32_t node = 0; node < std::ssize(labels.classes); ++node) {
    if (labels.classes[node] != kNoLabel) labelled.push_back(node);
  }
  if (labels.kind != LabelKind::numbers) {
    describe_classes(labels, labelled, split, report);
    return;
  }
  std::vector<TextReport::Row> rows;
  for (std::size_t column = 0; column < labels.class_names.size(); ++column) {
    std::vector<double> values(labelled.size());
    std::ranges::transform(labelled, values.begin(),
                           [&](std::int32_t node) { return label_value(labels, node, column); });
    rows.push_back({std::to_string(values.size()),
                    fmt::format("{}: {}", labels.class_names[column], spread_of(values))});
  }
  report.table({"labelled", "column"}, std::move(rows));
}

void describe_labels(const Graph& graph, std::int32_t type, const NodeSplit& split, TextReport& report) {
  const NodeType& nodes = graph.node_types[type];
  if (!nodes.labels) return;
  TextReport::heading("Labels of " + nodes.name);
  TextReport::line(fmt::format("split: {}; {} to train on, {} to validate on and {} to test on",
                               nodes.labels->split.empty() ? "drawn from the seed" : "as given",
                               split.train.size(), split.validation.size(), split.test.size()));
  describe_balance(*nodes.labels, split, report);
  std::vector<std::int32_t> held_out = split.validation;
  held_out.insert(held_out.end(), split.test.begin(), split.test.end());
  const std::vector<bool> linked = linked_nodes(graph)[type];
  const auto cold_in = [&](const std::vector<std::int32_t>& part) {
    return std::ranges::count_if(part, [&](std::int32_t node) { return !linked[node]; });
  };
  TextReport::line(fmt::format("{} training nodes and {} held-out nodes are cold", cold_in(split.train),
                               cold_in(held_out)));
  describe_copies(graph, type, split, held_out, report);
  describe_leaks(graph, type, split, report);
}

}  // namespace metafuse
