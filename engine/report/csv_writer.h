#pragma once

#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

namespace metafuse {

/// Writes one row as RFC 4180 quotes it. Text that a spreadsheet would run as a formula gets a leading
/// apostrophe, in a way that can be undone exactly (docs/report.md). Numbers such as -1 are left as they are.
void write_csv_row(std::ostream& out, std::initializer_list<std::string_view> cells);
void write_csv_cells(std::ostream& out, std::span<const std::string> cells);

/// The text that was written as this cell.
std::string without_formula_guards(std::string_view cell);

}  // namespace metafuse
