#include "engine/report/csv_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>

#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// A spreadsheet that splits at semicolons or tabs does not see the quotes around a cell, so for it a new
/// cell begins after any of these.
constexpr std::string_view kCellBreaks = ";\t\r\n";
/// What may stand before a formula's sign. The apostrophe is here so that a guard can be told from one that
/// the user wrote.
constexpr std::string_view kFormulaPadding = "'\" \t\r\n";

bool begins_with_sign(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); });
}

std::string with_formulas_guarded(std::string_view cell) {
  if (std::isfinite(parse_number(cell).value_or(NAN))) return std::string(cell);
  std::string text;
  std::size_t past_padding = 0;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    if (at == 0 || kCellBreaks.find(cell[at - 1]) != std::string_view::npos) {
      if (past_padding <= at)
        past_padding = std::min(cell.find_first_not_of(kFormulaPadding, at), cell.size());
      if (begins_with_sign(cell.substr(past_padding))) text += '\'';
    }
    text += cell[at];
  }
  return text;
}

void write_any_cells(std::ostream& out, const auto& cells) {
  const char* separator = "";
  for (const std::string_view cell : cells) {
    const std::string text = with_formulas_guarded(cell);
    out << separator;
    if (text.find_first_of(",;\t\"\r\n") == std::string::npos) {
      out << text;
    } else {
      out << std::quoted(text, '"', '"');
    }
    separator = ",";
  }
  out << '\n';
}

}  // namespace

std::string without_formula_guards(std::string_view cell) {
  std::string text;
  std::size_t past_padding = 0;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] == '\'' && (at == 0 || kCellBreaks.find(cell[at - 1]) != std::string_view::npos)) {
      if (past_padding <= at)
        past_padding = std::min(cell.find_first_not_of(kFormulaPadding, at), cell.size());
      if (begins_with_sign(cell.substr(past_padding))) continue;
    }
    text += cell[at];
  }
  return text;
}

void write_csv_row(std::ostream& out, std::initializer_list<std::string_view> cells) {
  write_any_cells(out, cells);
}

void write_csv_cells(std::ostream& out, std::span<const std::string> cells) { write_any_cells(out, cells); }

}  // namespace metafuse
