// What people write in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/csv_table.h"

namespace metafuse {

/// Empty, or how R, pandas and SQL write a missing number. Among words those are names like any other.
bool is_missing_number(std::string_view cell);

/// A number with this decimal mark, whose thousands may be parted by the other mark, spaces or apostrophes.
std::optional<double> parse_written_number(std::string_view cell, char decimal_mark);

/// Such as 2,000, which is two or two thousand.
bool has_doubtful_comma(std::string_view cell);

/// The values that a cell lists, trimmed and without empty ones. An empty `separator` keeps it whole.
std::vector<std::string_view> list_items(std::string_view cell, std::string_view separator);

/// Throws InputError for a cell such as ['a', 'b'], which no separator parts properly.
void refuse_python_list(std::string_view cell, const std::string& place);

/// Throws InputError if `text` starts with #N/A, #REF! or the like.
void refuse_spreadsheet_error(std::string_view text, const std::string& place);

/// Throws InputError if a name in this cell of the current row, which `separator` may part, spans lines.
void refuse_line_break(const CsvTable& table, std::size_t column, std::string_view separator = "");

/// The id in the current row: the cell itself or, from several, "Avatar (2009)", for which `buffer` is used.
/// Empty if the first cell is.
std::string_view id_in_row(const CsvTable& table, const std::vector<std::size_t>& columns,
                           std::string& buffer);

}  // namespace metafuse
