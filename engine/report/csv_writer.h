#pragma once

#include <initializer_list>
#include <iosfwd>
#include <string_view>

namespace metafuse {

/// Writes one row as RFC 4180 quotes it. A cell that a spreadsheet would run as a formula gets a leading
/// apostrophe; numbers such as -1 are left as they are.
void write_csv_row(std::ostream& out, std::initializer_list<std::string_view> cells);

}  // namespace metafuse
