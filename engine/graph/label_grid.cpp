#include "engine/graph/label_grid.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// NaN for a missing value, and nothing for what is no number.
std::optional<float> label_number(std::string_view cell, char decimal_mark,
                                  const std::optional<std::string>& unlabelled) {
  if (is_missing_number(cell) || cell == unlabelled) return NAN;
  if (const std::optional<double> number = parse_written_number(cell, decimal_mark))
    return fits_float(*number) ? std::optional(static_cast<float>(*number)) : std::nullopt;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "yes") return 1;
  if (word == "false" || word == "no") return 0;
  return std::nullopt;
}

bool is_whole_label(float value) { return std::isnan(value) || value == std::trunc(value); }

bool fill_grid(TextTable& table, LabelGrid& grid, const Manifest::Nodes& nodes) {
  DenseMatrix& matrix = grid.values;
  bool commas = true;
  while (table.next_row() && table.cells().size() > 1) {
    matrix.columns = static_cast<std::int32_t>(table.cells().size());
    commas = commas && table.separator() == ',';
    for (const std::string_view cell : table.cells()) {
      const std::optional<float> number = label_number(cell, '.', nodes.unlabelled);
      if (!number) {
        throw InputError(
            "{}: this row has {} cells, and {} is not a number; give the labels in the order of the nodes, "
            "with no id "
            "or header, write several classes like a|b, and put quotes round a class that holds a separator",
            table.place(), matrix.columns, shown(cell));
      }
      matrix.values.push_back(*number);
    }
    grid.places.lines.push_back(table.line());
    ++matrix.rows;
  }
  grid.places.first_gap = table.first_gap();
  if (commas && matrix.columns == 2 && nodes.task == LabelKind::numbers &&
      std::ranges::all_of(matrix.values, is_whole_label)) {
    throw InputError(
        "{}: this may be two numbers or one with a decimal comma; part two with a tab, or use a decimal "
        "point",
        grid.places.place(0));
  }
  return matrix.rows > 0;
}

bool fill_grid(const NpyArray& array, LabelGrid& grid, const Manifest::Nodes& /*nodes*/) {
  const std::vector<std::int64_t>& shape = array.shape();
  if (shape.size() != 2 || shape[0] < 1 || shape[1] < 2 || std::max(shape[0], shape[1]) > INT32_MAX)
    return false;
  grid.values = {static_cast<std::int32_t>(shape[0]), static_cast<std::int32_t>(shape[1]),
                 std::vector<float>(array.size())};
  for (std::int64_t at = 0; at < array.size(); ++at) {
    const double number = array.number(at);
    grid.values.values[at] =
        std::isnan(number) ? NAN : feature_value(number, array.place(), at / shape[1], at % shape[1]);
  }
  return true;
}

bool fill_grid(const SparseMatrix& matrix, LabelGrid& grid, const Manifest::Nodes& /*nodes*/) {
  if (matrix.rows < 1 || matrix.columns < 2) return false;
  // The shape is only a claim, which a tiny file can make.
  if (std::int64_t{matrix.rows} * matrix.columns > (1 << 24) + 4096 * std::ssize(matrix.indices)) {
    throw InputError("{}: shape ({}, {}) is too large for {} labels; drop the empty rows and columns",
                     grid.places.path, matrix.rows, matrix.columns, matrix.indices.size());
  }
  grid.values = label_table(matrix, grid.places.path);
  return true;
}

class GridReading {
 public:
  GridReading(LabelGrid grid, const Manifest::Nodes& nodes) : grid_(std::move(grid)), nodes_(nodes) {}

  Labels read() {
    std::vector<float>& values = grid_.values.values;
    const bool flags = nodes_.task != LabelKind::numbers && grid_.values.columns > 1 &&
                       std::ranges::all_of(values, [&](float value) { return is_flag(value); });
    if (flags || nodes_.unlabelled) std::ranges::replace(values, marker(), NAN);
    Labels labels{.class_names = grid_.names, .kind = flags ? kind_of_flags() : kind_of_numbers()};
    for (std::int32_t node = 0; node < grid_.values.rows; ++node)
      labels.classes.push_back(class_of(node, labels.kind));
    if (labels.kind == LabelKind::one_class) return labels;
    std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, 0.0F);
    labels.values = std::move(grid_.values);
    return labels;
  }

 private:
  std::span<const float> row(std::int64_t node) const {
    return std::span(grid_.values.values).subspan(node * grid_.values.columns, grid_.values.columns);
  }

  float marker() const { return label_number(nodes_.unlabelled.value_or("-1"), '.', {}).value_or(NAN); }
  bool is_flag(float value) const {
    return value == 0 || value == 1 || value == marker() || std::isnan(value);
  }

  LabelKind kind_of_flags() const {
    if (nodes_.task) return *nodes_.task;
    std::optional<std::int32_t> without_class;
    for (std::int32_t node = 0; node < grid_.values.rows; ++node) {
      if (std::ranges::count(row(node), 1.0F) > 1) return LabelKind::several_classes;
      if (!without_class && std::ranges::count(row(node), 0.0F) == grid_.values.columns) without_class = node;
    }
    if (!without_class) return LabelKind::one_class;
    throw InputError(
        "{}: this row is all zeros, and no row has several ones; give the type `task: classification` if "
        "such "
        "a node has no label, or `task: multilabel` if it is in no class",
        grid_.places.place(*without_class));
  }

  LabelKind kind_of_numbers() const {
    const std::vector<float>& values = grid_.values.values;
    const std::string& path = grid_.places.path;
    if (nodes_.task.value_or(LabelKind::numbers) != LabelKind::numbers) {
      const auto odd = std::ranges::find_if_not(values, [&](float value) { return is_flag(value); });
      throw InputError(
          "{}: {} is neither 0 nor 1, which several columns of classes must hold; correct it, or change "
          "`task`",
          grid_.places.place((odd - values.begin()) / grid_.values.columns), *odd);
    }
    // Only a file with no header can have ids in its first column.
    bool whole = grid_.values.columns > 1;
    for (std::size_t at = 0; at < values.size(); at += nodes_.table.file.empty() ? grid_.values.columns : 1)
      whole = whole && is_whole_label(values[at]);
    if (whole && !nodes_.task) {
      throw InputError(
          "{}: there are {} columns, and not only of 0 and 1; give the labels in the order of the nodes, "
          "with "
          "no id and no decimal comma or, if all are numbers to predict, give the type `task: regression`",
          grid_.places.place(0), grid_.values.columns);
    }
    const auto negative = std::ranges::count_if(values, [](float value) { return value < 0; });
    if (!nodes_.unlabelled && negative > 0 && std::ranges::count(values, -1.0F) == negative) {
      throw InputError(
          "{}: -1, the only negative value, may be a number or may mean no label; in the manifest, write "
          "`unlabelled: -1` if it means none, and `unlabelled: nan` if it is a number",
          path);
    }
    return LabelKind::numbers;
  }

  std::int32_t class_of(std::int32_t node, LabelKind kind) const {
    const std::span<const float> cells = row(node);
    const auto missing = std::ranges::count_if(cells, [](float value) { return std::isnan(value); });
    if (missing == std::ssize(cells)) return kNoLabel;
    if (missing > 0) {
      throw InputError("{}: {} of this node's {} labels are missing; fill them in, or leave all out",
                       grid_.places.place(node), missing, cells.size());
    }
    if (kind != LabelKind::one_class) return 0;
    const auto ones = std::ranges::count(cells, 1.0F);
    if (ones > 1)
      throw InputError("{}: this node is in {} classes; write `task: multilabel`", grid_.places.place(node),
                       ones);
    return ones == 0 ? kNoLabel : static_cast<std::int32_t>(std::ranges::find(cells, 1.0F) - cells.begin());
  }

  LabelGrid grid_;
  const Manifest::Nodes& nodes_;
};

}  // namespace

DenseMatrix label_table(const SparseMatrix& matrix, const std::string& path) {
  constexpr std::int64_t kMostCells = std::int64_t{1} << 30U;
  if (std::int64_t{matrix.rows} * matrix.columns > kMostCells) {
    throw InputError(
        "{}: {} nodes times {} classes is more than the limit of 2^30; leave out the rare classes", path,
        matrix.rows, matrix.columns);
  }
  return densified(matrix);
}

std::optional<LabelGrid> read_label_grid(const Manifest::Nodes& nodes) {
  LabelGrid grid{.places = {.path = nodes.labels}};
  ArrayFile file = open_array_file(nodes.labels);
  if (!std::visit([&](auto& source) { return fill_grid(source, grid, nodes); }, file)) return std::nullopt;
  for (std::int32_t column = 0; column < grid.values.columns; ++column)
    grid.names.push_back(std::to_string(column));
  return grid;
}

LabelGrid label_grid_of(const std::vector<Column>& columns, const Manifest::Nodes& nodes) {
  LabelGrid grid{.places = {.path = columns[0].path, .lines = columns[0].lines},
                 .values = {static_cast<std::int32_t>(columns[0].values.size()),
                            static_cast<std::int32_t>(columns.size())}};
  for (const Column& column : columns) grid.names.push_back(column.name.empty() ? "value" : column.name);
  for (std::int32_t row = 0; row < grid.values.rows; ++row) {
    for (const Column& column : columns) {
      const std::optional<float> number =
          label_number(column.values[row], column.decimal_mark, nodes.unlabelled);
      if (!number) {
        throw InputError(
            "{}: the label {} is not a finite 32-bit number; write a bare number, or leave it empty",
            column.place(row), shown(column.values[row]));
      }
      grid.values.values.push_back(*number);
    }
  }
  return grid;
}

Labels labels_of_grid(LabelGrid grid, const Manifest::Nodes& nodes) {
  return GridReading(std::move(grid), nodes).read();
}

}  // namespace metafuse
