#include "engine/formats/label_column.h"

#include <set>
#include <utility>

#include "engine/error.h"
#include "engine/graph/load_labels.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// As PyTorch's users write them: -1 beside one other number is a class, and -100 beside classes is none.
std::optional<std::string> customary_marker(const Column& column) {
  std::set<std::int64_t> numbers;
  for (const std::string& cell : column.values) {
    if (is_missing_number(cell)) continue;
    const std::optional<std::int64_t> number = parse_integer(cell);
    if (!number) return std::nullopt;
    numbers.insert(*number);
  }
  if (numbers.size() == 2 && numbers.contains(-1)) return "nan";
  if (numbers.size() > 2 && *numbers.begin() == -100 && *std::next(numbers.begin()) >= 0) return "-100";
  return std::nullopt;
}

}  // namespace

void DecimalCommas::see(std::string_view cell) {
  if (!possible_ || is_missing_number(cell)) return;
  possible_ = parse_written_number(cell, ',').has_value();
  if (example_.empty() && cell.find(',') != std::string_view::npos) example_ = cell;
}

void DecimalCommas::check(const std::string& path, std::string_view column, std::string_view format) const {
  if (!possible_ || example_.empty()) return;
  throw InputError(
      "{}: {} in column {} may have a decimal comma; write a graph.yaml with `format: {}` and the decimal "
      "mark, "
      "as `decimal: \",\"` or `decimal: \".\"`",
      path, shown(example_), shown(column), format);
}

Labels checked_labels(Column column, Manifest::Nodes keys) {
  const std::string name = std::exchange(column.name, "");
  column.decimal_mark = keys.table.decimal_mark.value_or('.');
  if (!keys.unlabelled && keys.task != LabelKind::numbers) keys.unlabelled = customary_marker(column);
  Labels labels = labels_of_column(column, keys);
  check_labels(labels, keys, column.path);
  if (labels.kind == LabelKind::numbers) labels.class_names = {name};
  return labels;
}

}  // namespace metafuse
