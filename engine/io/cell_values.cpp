#include "engine/io/cell_values.h"

#include <algorithm>
#include <array>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {

bool is_missing_number(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kSpellings{"", "nan", "na", "n/a", "<na>", "null", "none"};
  return cell.size() <= 4 && std::ranges::contains(kSpellings, lower_case(cell));
}

std::optional<double> parse_written_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> plain = parse_number(cell)) return plain;
  }
  std::string plain;
  const auto take = [&](std::string_view prefix) {
    const bool found = cell.starts_with(prefix);
    if (found) cell.remove_prefix(prefix.size());
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t count = std::min(cell.find_first_not_of("0123456789"), cell.size());
    plain += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  if (take("-") || take("\u2212")) {
    plain = "-";
  } else if (take("+")) {
    plain = "+";
  }
  const bool leading_zero = cell.starts_with('0');
  const std::size_t first_group = take_digits();
  const std::array<std::string_view, 6> group_marks{
      decimal_mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"};
  const auto* mark =
      std::ranges::find_if(group_marks, [&](std::string_view text) { return cell.starts_with(text); });
  if (mark != group_marks.end() && (leading_zero || first_group == 0 || first_group > 3)) return std::nullopt;
  while (mark != group_marks.end() && take(*mark)) {
    if (take_digits() != 3) return std::nullopt;
  }
  if (take({&decimal_mark, 1})) plain += '.';
  return parse_number(plain.append(cell));
}

bool has_doubtful_comma(std::string_view cell) {
  return cell.find(',') != std::string_view::npos && parse_written_number(cell, '.') &&
         parse_written_number(cell, ',');
}

std::vector<std::string_view> list_items(std::string_view cell, std::string_view separator) {
  std::vector<std::string_view> items;
  while (!cell.empty()) {
    const std::size_t end = separator.empty() ? cell.size() : std::min(cell.find(separator), cell.size());
    if (const std::string_view item = trimmed(cell.substr(0, end)); !item.empty()) items.push_back(item);
    cell.remove_prefix(std::min(end + separator.size(), cell.size()));
  }
  return items;
}

void refuse_python_list(std::string_view cell, const std::string& place) {
  if (!(cell.starts_with("['") || cell.starts_with("[\"")) || !cell.ends_with(']')) return;
  throw InputError("{}: {} is a list as Python prints it; write it like a|b (in pandas, .str.join('|'))",
                   place, shown(cell));
}

void refuse_spreadsheet_error(std::string_view text, const std::string& place) {
  for (const std::string_view error : {"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (text.starts_with(error))
      throw InputError("{}: {} is a spreadsheet's error; put a value in its place", place, error);
  }
}

void refuse_line_break(const CsvTable& table, std::size_t column, std::string_view separator) {
  if (table.last_line() == table.line()) return;
  for (const std::string_view item : list_items(table[column], separator)) {
    if (item.find('\n') == std::string_view::npos) continue;
    throw InputError(
        "{}: column {} holds a line break, in a row that runs on to line {}; delete the stray quotes on "
        "these "
        "two lines, or write the cell on one",
        table.place(), shown(table.header()[column]), table.last_line());
  }
}

std::string_view id_in_row(const CsvTable& table, const std::vector<std::size_t>& columns,
                           std::string& buffer) {
  std::size_t parts = columns.size();
  while (parts > 1 && table[columns[parts - 1]].empty()) --parts;
  if (parts == 1 || table[columns[0]].empty()) return table[columns[0]];
  buffer = table[columns[0]];
  for (std::size_t part = 1; part < parts; ++part)
    buffer.append(part == 1 ? " (" : ", ").append(table[columns[part]]);
  return buffer += ')';
}

}  // namespace metafuse
