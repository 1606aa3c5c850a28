#include "engine/io/column_file.h"

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/cell_values.h"

namespace metafuse {

std::string Column::place(std::size_t row) const {
  return lines.empty() ? fmt::format("{}: element {}", path, row) : fmt::format("{}:{}", path, lines[row]);
}

Column read_column(const std::string& path) {
  Column column{.path = path};
  ArrayFile file = open_array_file(path);
  if (auto* table = std::get_if<TextTable>(&file)) {
    while (table->next_row()) {
      if (table->cells().size() > 1) {
        throw InputError(
            "{}: this row has {} cells; give one value per line, in the order of the nodes and with no "
            "id, and put quotes round a value that holds a separator",
            table->place(), table->cells().size());
      }
      column.values.emplace_back(table->cells().front());
      column.lines.push_back(table->line());
    }
    column.first_gap = table->first_gap();
  } else if (const auto* array = std::get_if<NpyArray>(&file)) {
    if (array->shape().empty() || array->size() != array->shape().front()) {
      throw InputError("{}: one value per node needs shape (nodes,), not {}; reshape the array", path,
                       array->shape_text());
    }
    for (std::int64_t row = 0; row < array->size(); ++row) column.values.push_back(array->text(row));
  } else {
    throw InputError("{}: this is a sparse matrix; save one value per node with numpy.save", path);
  }
  if (column.values.empty() || column.values.size() > INT32_MAX) {
    throw InputError("{}: there are {} values; give one for each node, from 1 to 2^31 - 1", path,
                     column.values.size());
  }
  return column;
}

SparseMatrix listed_values(const Column& column, std::string_view separator, IdTable& values) {
  const auto rows = static_cast<std::int32_t>(column.values.size());
  std::vector<std::int32_t> pair_rows;
  std::vector<std::int32_t> pair_values;
  for (std::int32_t row = 0; row < rows; ++row) {
    const std::string& cell = column.values[row];
    if (cell.starts_with('[') && !separator.empty()) refuse_python_list(cell, column.place(row));
    for (const std::string_view item : list_items(cell, separator)) {
      pair_rows.push_back(row);
      pair_values.push_back(values.add(item));
    }
  }
  const std::vector<std::int32_t> rank = values.sort();
  for (std::int32_t& value : pair_values) value = rank[value];
  return pattern_of(rows, values.size(), pair_rows, pair_values);
}

}  // namespace metafuse
