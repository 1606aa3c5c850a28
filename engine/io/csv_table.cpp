#include "engine/io/csv_table.h"

#include <algorithm>
#include <array>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr std::int64_t kLastHeaderLine = 100;

/// numpy.savetxt starts its header with "# ".
std::string loose_column_name(std::string_view name) {
  std::string loose;
  for (const char letter : lower_case(name.starts_with("# ") ? name.substr(2) : name)) {
    const bool gap = letter == ' ' || letter == '_' || letter == '-';
    if (!gap || !loose.ends_with(' ')) loose += gap ? ' ' : letter;
  }
  return loose;
}

bool is_totals_heading(std::string_view cell) {
  constexpr std::array kHeadings{"total", "total:", "totals", "grand total"};
  return std::ranges::contains(kHeadings, lower_case(cell));
}

/// With `skip_prose`, not those that a space follows.
std::size_t separators_in(std::string_view line, char separator, bool skip_prose) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < line.size(); ++at)
    count += line[at] == separator && !(skip_prose && line.substr(at + 1).starts_with(' ')) ? 1 : 0;
  return count;
}

}  // namespace

CsvTable::CsvTable(const std::string& path, const std::vector<std::string>& needed)
    : path_(path), text_(read_text(path)) {
  find_header(needed);
  for (const std::string& name : needed) column(name);
  check_lines_above_header(needed);
}

/// Without a line that names every column, takes the one that names most, for the message.
void CsvTable::find_header(const std::vector<std::string>& needed) {
  std::vector<std::string> wanted(needed.size());
  std::ranges::transform(needed, wanted.begin(), loose_column_name);
  std::ptrdiff_t most_named = -1;
  std::size_t position = 0;
  for (std::int64_t line = 1; line <= kLastHeaderLine && position < text_.size(); ++line) {
    const std::string_view text = take_line(text_, position);
    for (const char separator : {',', '\t', ';', '|'}) {
      if (row_.split(text, separator) != CellSplitter::Outcome::complete) continue;
      std::vector<std::string> cells(row_.cells().begin(), row_.cells().end());
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      std::vector<std::string> names(cells.size());
      std::ranges::transform(cells, names.begin(), loose_column_name);
      const auto named = std::ranges::count_if(
          wanted, [&](const std::string& name) { return std::ranges::contains(names, name); });
      if (cells.empty() || std::pair(named, cells.size()) <= std::pair(most_named, header_.size())) continue;
      most_named = named;
      header_ = std::move(cells);
      separator_ = separator;
      spaced_header_ = text.find(std::string{separator, ' '}) != std::string_view::npos;
      position_ = position;
      header_line_ = line_ = lines_read_ = line;
    }
    if (most_named == std::ssize(needed)) return;
  }
  if (header_.empty()) {
    throw InputError("{}: there is no header in the first {} lines; start the table with its columns' names",
                     path_, kLastHeaderLine);
  }
}

/// Sorting or shuffling a whole file moves its header down among the rows.
void CsvTable::check_lines_above_header(const std::vector<std::string>& needed) {
  const auto is_row = [&](std::string_view text) {
    if (text.starts_with("# ") || row_.split(text, separator_) != CellSplitter::Outcome::complete)
      return false;
    const std::vector<std::string_view>& cells = row_.cells();
    if (cells.size() < header_.size() || row_.filled() > header_.size()) return false;
    const auto is_filled = [&](const std::string& name) { return !cells[column(name)].empty(); };
    return 2 * (std::ssize(cells) - std::ranges::count(cells, "")) > std::ssize(header_) ||
           (needed.size() > 1 && std::ranges::all_of(needed, is_filled));
  };
  std::vector<std::int64_t> rows;
  std::int64_t skipped = 0;
  bool blank = false;
  std::size_t position = 0;
  for (std::int64_t line = 1; line < header_line_; ++line) {
    const std::string_view text = take_line(text_, position);
    blank = text.find_first_not_of(" ,;|\t") == std::string_view::npos;
    if (blank || text.starts_with("sep=")) continue;
    ++skipped;
    if (is_row(text)) rows.push_back(line);
  }
  // A first line that a blank one sets apart is a title, though it may hold a comma.
  if (blank && rows == std::vector<std::int64_t>{1}) rows.clear();
  if (!rows.empty()) {
    throw InputError(
        "{}:{}: {} line(s) above the header on line {} look like rows, as if the file was sorted or "
        "shuffled; "
        "move the header to the top or, if they are a title, delete them",
        path_, rows.front(), rows.size(), header_line_);
  }
  if (skipped > 0)
    note(fmt::format("{}: {} line(s) above the header on line {} are skipped as a title", path_, skipped,
                     header_line_));
}

std::optional<std::size_t> CsvTable::find_column(std::string_view name) const {
  const std::string loose = loose_column_name(name);
  for (const bool exact : {true, false}) {
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < header_.size(); ++index) {
      if (exact ? header_[index] != name : loose_column_name(header_[index]) != loose) continue;
      if (found) {
        throw InputError("{}:{}: columns {} and {} are both called {}; rename one", path_, header_line_,
                         *found + 1, index + 1, shown(name));
      }
      found = index;
    }
    if (found) return found;
  }
  return std::nullopt;
}

std::size_t CsvTable::column(std::string_view name) const {
  if (const std::optional<std::size_t> found = find_column(name)) return *found;
  throw InputError("{}:{}: the header has no column {}; {}", path_, header_line_, shown(name),
                   suggestion(name, header_));
}

void CsvTable::read_row() {
  line_ = ++lines_read_;
  const std::size_t start = position_;
  const std::string_view line = take_line(text_, position_);
  CellSplitter::Outcome outcome = row_.split(line, separator_);
  if (outcome == CellSplitter::Outcome::text_after_quote && separator_ == '\t')
    outcome = split_unquoted_tsv(line);
  for (; outcome == CellSplitter::Outcome::open_quote && position_ < text_.size(); ++lines_read_)
    outcome = row_.continue_with(take_line(text_, position_));
  if (outcome == CellSplitter::Outcome::open_quote)
    throw InputError("{}: a quote is not closed; close it, and check that the file is complete", place());
  if (outcome == CellSplitter::Outcome::text_after_quote) {
    throw InputError(
        "{}: text follows a closing quote{}; put the whole cell in quotes, and double each quote within it",
        place(), lines_read_ > line_ ? fmt::format(" on line {}", lines_read_) : "");
  }
  if (lines_read_ > line_) refuse_swallowed_rows(std::string_view(text_).substr(start, position_ - start));
}

/// Most programs that write tabs quote nothing, so `"Deep" learning` is a cell as it stands.
CellSplitter::Outcome CsvTable::split_unquoted_tsv(std::string_view line) {
  std::string quoted;
  for (std::size_t start = 0; start <= line.size();) {
    const std::string_view cell = line.substr(start, line.find('\t', start) - start);
    if (start > 0) quoted += '\t';
    start += cell.size() + 1;
    const CellSplitter::Outcome outcome = row_.split(cell, '\t');
    if (outcome == CellSplitter::Outcome::open_quote) return CellSplitter::Outcome::text_after_quote;
    if (outcome == CellSplitter::Outcome::complete) {
      quoted += cell;
      continue;
    }
    quoted += '"';
    for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
    quoted += '"';
  }
  return row_.split(quoted, '\t');
}

/// Two stray quotes make one cell of all the rows between them. A doubled quote shows deliberate quoting.
void CsvTable::refuse_swallowed_rows(std::string_view lines) const {
  if (header_.size() == 1 || lines.find("\"\"") != std::string_view::npos) return;
  const bool skip_prose = !spaced_header_ && separator_ != '\t';
  std::int64_t filled = 0;
  std::int64_t rows = 0;
  for (std::size_t position = 0; position < lines.size();) {
    const std::string_view line = take_line(lines, position);
    filled += trimmed(line).empty() ? 0 : 1;
    rows += separators_in(line, separator_, skip_prose) + 1 >= header_.size() ? 1 : 0;
  }
  if (5 * rows < 4 * filled) return;
  throw InputError(
      "{}: a quote opens here and closes on line {}, but these lines look like rows of their own; delete the "
      "two "
      "quotes or, if this is one cell, take out its line breaks",
      place(), lines_read_);
}

bool CsvTable::next_row() {
  const std::vector<std::string_view>& cells = row_.cells();
  std::size_t filled = 0;
  while (filled == 0) {
    if (position_ == text_.size()) return false;
    read_row();
    for (filled = cells.size(); filled > 0 && cells[filled - 1].empty();) --filled;
  }
  if (filled > header_.size() || cells.size() < header_.size()) {
    throw InputError("{}: this row has {} cell(s) but the header on line {} has {}; {}", place(),
                     cells.size(), header_line_, header_.size(),
                     filled > header_.size()
                         ? "name every column, and put quotes round a cell that holds the separator"
                         : "give every row all its separators, delete any footer or comment, and check that "
                           "the file is complete");
  }
  if (header_.size() > 1 && std::equal(header_.begin() + 1, header_.end(), cells.begin() + 1) &&
      cells[0].ends_with(header_[0])) {  // A second file may bring its byte-order mark.
    throw InputError("{}: the header comes again, as if two files were joined; delete this line", place());
  }
  if (text_.find_first_not_of(" ,;|\t\r\n", position_) == std::string::npos && is_totals_heading(cells[0])) {
    throw InputError(
        "{}: this last row looks like a spreadsheet's totals; delete it or, if {} is a name, move the row up",
        place(), shown(cells[0]));
  }
  return true;
}

std::string CsvTable::place() const { return fmt::format("{}:{}", path_, line_); }

void CsvTable::refuse_cell(std::size_t column, std::string_view expected, std::string_view remedy) const {
  throw InputError("{}: column {} holds {}, which is not {}; {}", place(), shown(header_[column]),
                   shown((*this)[column]), expected, remedy);
}

}  // namespace metafuse
