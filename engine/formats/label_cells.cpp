#include "engine/formats/label_cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/id_table.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

Labels labels_of_whole_numbers(const std::vector<double>& values, const std::string& name,
                               NumberLabels reading) {
  std::vector<double> distinct = values;
  std::erase_if(distinct, [](double value) { return std::isnan(value); });
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  // -1 and 1 alone are two classes, and so are -1 and 0.
  const bool marked = reading == NumberLabels::marked && distinct.size() > 2 && distinct[1] >= 0 &&
                      (distinct[0] == -1 || distinct[0] == -100);
  if (marked) {
    note(fmt::format("{} node(s) have the {} {}, which is read as none",
                     std::ranges::count(values, distinct[0]), name, distinct[0]));
  }
  std::vector<NamedClass> rows;
  for (std::int32_t node = 0; node < std::ssize(values); ++node) {
    if (std::isnan(values[node]) || (marked && values[node] < 0)) continue;
    rows.push_back({node, std::to_string(static_cast<std::int64_t>(values[node]))});
  }
  return class_labels(static_cast<std::int32_t>(values.size()), std::move(rows));
}

}  // namespace

bool class_before(std::string_view a, std::string_view b) {
  const std::optional<std::int64_t> first = parse_integer(a);
  const std::optional<std::int64_t> second = parse_integer(b);
  if (first.has_value() != second.has_value()) return first.has_value();
  return first != second ? first < second : naturally_before(a, b);
}

Labels class_labels(std::int32_t nodes, std::vector<NamedClass> rows) {
  IdTable names;
  for (NamedClass& row : rows) {
    const std::optional<std::int64_t> number = parse_integer(row.name);
    if (number && row.name.find('.') != std::string::npos) row.name = std::to_string(*number);
    if (!row.name.empty()) names.add(row.name);
  }
  Labels labels{.class_names = names.strings(), .classes = std::vector<std::int32_t>(nodes, kNoLabel)};
  std::ranges::sort(labels.class_names, class_before);
  names = IdTable(labels.class_names);
  for (const NamedClass& row : rows) {
    if (row.name.empty()) continue;
    const std::int32_t label = names.add(row.name);
    const std::int32_t earlier = std::exchange(labels.classes[row.node], label);
    if (earlier != kNoLabel && earlier != label) labels.kind = LabelKind::several_classes;
  }
  if (labels.kind == LabelKind::one_class) return labels;

  check_fits_memory(4.0 * nodes * names.size(), fmt::format("{} classes for {} nodes", names.size(), nodes));
  labels.values = {nodes, names.size(), std::vector<float>(std::int64_t{nodes} * names.size())};
  for (const NamedClass& row : rows) {
    labels.classes[row.node] = 0;
    if (!row.name.empty())
      labels.values.values[std::int64_t{row.node} * names.size() + names.add(row.name)] = 1;
  }
  return labels;
}

Labels numeric_labels(std::int32_t nodes, const std::vector<double>& values, const std::string& name,
                      NumberLabels reading) {
  const auto columns = static_cast<std::int32_t>(nodes == 0 ? 0 : values.size() / nodes);
  const auto all = [&](auto holds) {
    return reading != NumberLabels::quantities &&
           std::ranges::all_of(values, [&](double value) { return std::isnan(value) || holds(value); });
  };
  if (columns == 1 && all([](double value) { return whole_number(value).has_value(); }))
    return labels_of_whole_numbers(values, name, reading);

  Labels labels{.classes = std::vector<std::int32_t>(nodes, kNoLabel),
                .kind = all([](double value) { return value == 0 || value == 1; })
                            ? LabelKind::several_classes
                            : LabelKind::numbers,
                .values = {nodes, columns, std::vector<float>(values.size())}};
  for (std::int32_t column = 0; column < columns; ++column) {
    if (labels.kind == LabelKind::several_classes) {
      labels.class_names.push_back(std::to_string(column));
    } else {
      labels.class_names.push_back(columns == 1 ? name : fmt::format("{}_{}", name, column));
    }
  }
  std::int64_t partial = 0;
  for (std::int32_t node = 0; node < nodes; ++node) {
    const auto row = std::span(values).subspan(std::int64_t{node} * columns, columns);
    const auto missing = std::ranges::count_if(row, [](double value) { return std::isnan(value); });
    if (missing > 0) {
      partial += missing < columns ? 1 : 0;
      continue;
    }
    labels.classes[node] = 0;
    for (std::int32_t column = 0; column < columns; ++column)
      labels.values.values[std::int64_t{node} * columns + column] =
          feature_value(row[column], name, node, column);
  }
  if (partial > 0)
    note(fmt::format("{} row(s) of {} lack some of their values, and count as having none", partial, name));
  return labels;
}

void put_in_part(std::vector<Part>& split, const NodeType& type, std::int32_t node, Part part,
                 const std::string& place) {
  constexpr std::array<std::string_view, 4> kPartNames{"none", "training", "validation", "test"};
  split.resize(type.count);
  if (split[node] != Part::none && split[node] != part) {
    throw InputError(
        "{}: the {} {} is both a {} and a {} node, which would flatter the scores; keep it in one part",
        place, type.name, shown(type.id(node)), kPartNames[static_cast<int>(split[node])],
        kPartNames[static_cast<int>(part)]);
  }
  split[node] = part;
}

}  // namespace metafuse
