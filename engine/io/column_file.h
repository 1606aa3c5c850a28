#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/id_table.h"
#include "engine/io/matrices.h"

namespace metafuse {

/// A file or a table's column with one value per node, such as labels.
struct Column {
  std::string path;
  std::vector<std::string> values;
  std::vector<std::int64_t> lines;  ///< Each value's line in a text file; empty for an array.
  std::int64_t first_gap = 0;       ///< The first line that was skipped between two values, or zero.
  std::string name;                 ///< In a table's header; empty for a file of its own.
  std::optional<std::string> list_separator;  ///< As the manifest gives it.
  char decimal_mark = '.';

  std::string place(std::size_t row) const;
};

/// Throws InputError for a file that is empty or has several columns.
Column read_column(const std::string& path);

/// A pattern with a row for each cell and a column for each value that cells list. Puts those in `values`,
/// which is empty, in natural order.
SparseMatrix listed_values(const Column& column, std::string_view separator, IdTable& values);

}  // namespace metafuse
