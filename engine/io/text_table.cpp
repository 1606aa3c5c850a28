#include "engine/io/text_table.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/io/cell_values.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Within a line a comment's # stands alone, so that "C#" and "Team #1" stay labels.
bool starts_comment(std::string_view line, std::size_t at) {
  return line[at] == '#' &&
         (at == 0 || (is_blank(line[at - 1]) && (at + 1 == line.size() || is_blank(line[at + 1]))));
}

/// Cuts the comment off `line` and returns its separator, which is '\n' if it has none.
char find_separator(std::string_view& line, bool spaced_words) {
  bool quoted = false;
  bool semicolon = false;
  bool comma = false;
  std::size_t first_tab = std::string_view::npos;
  std::size_t end = 0;
  for (; end < line.size() && (quoted || !starts_comment(line, end)); ++end) {
    if (line[end] == '"') quoted = !quoted;
    if (quoted) continue;
    if (line[end] == '\t') first_tab = std::min(first_tab, end);
    semicolon = semicolon || line[end] == ';';
    comma = comma || line[end] == ',';
  }
  const std::string_view content = trimmed(line.substr(0, end));
  line = line.substr(0, content.empty() ? 0 : content.end() - line.begin());
  if (first_tab < line.size()) return '\t';
  if (semicolon) return ';';
  if (comma) return ',';
  const std::size_t space = line.find(' ');
  const bool spaced = space != std::string_view::npos &&
                      (spaced_words || line[0] == '"' || parse_number(line.substr(0, space)));
  return spaced ? ' ' : '\n';
}

}  // namespace

TextTable::TextTable(const std::string& path) : path_(path), text_(read_text(path)) {}

bool TextTable::next_row() {
  const std::int64_t previous_line = line_;
  cells_.clear();
  while (cells_.empty()) {
    if (position_ == text_.size()) return false;
    ++line_;
    split(take_line(text_, position_));
  }
  if (++rows_ == 1) {
    width_ = cells_.size();
    first_line_ = line_;
  } else if (first_gap_ == 0 && line_ > previous_line + 1) {
    first_gap_ = previous_line + 1;
  }
  if (cells_.size() != width_) {
    throw InputError(
        "{}: this row has {} cell(s) but line {} has {}; make every row as wide, check that the file is "
        "complete, and start a title or footer with #",
        place(), cells_.size(), first_line_, width_);
  }
  return true;
}

std::string TextTable::place() const { return fmt::format("{}:{}", path_, line_); }

void TextTable::refuse_cell(std::size_t column, std::string_view expected) const {
  const std::string_view cell = cells_[column];
  std::string_view remedy = "correct the cell";
  if (parse_number(cell)) {
    if (cell.find_first_of("eE") != std::string_view::npos)
      remedy = "write the number out in full, or correct it";
  } else if (cell.find(',') != std::string_view::npos && parse_number(cell.substr(0, cell.find(',')))) {
    remedy = "write numbers with a decimal point and no thousands separator";
  } else if (cell.empty()) {
    remedy = "fill it in; if pandas wrote the file, pass index=False and header=False";
  } else if (rows_ == 1) {
    remedy = "if this line is a header or a title, delete it or start it with #";
  }
  throw InputError("{}: column {} holds {}, which is not {}; {}", place(), column + 1, shown(cell), expected,
                   remedy);
}

void TextTable::split(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  // These start like a comment, but skipping one would drop a row.
  if (line.starts_with('#')) refuse_spreadsheet_error(line, place());
  const std::string_view whole = line;
  separator_ = find_separator(line, spaced_words_);
  if (const std::string_view comment = trimmed(whole.substr(line.size()));
      first_doubtful_comment_ == 0 && comment.size() > 1 &&
      (!line.empty() || (comment[1] != ' ' && comment[1] != '#')))
    first_doubtful_comment_ = line_;
  const CellSplitter::Outcome outcome = splitter_.split(line, separator_);
  if (outcome == CellSplitter::Outcome::open_quote)
    throw InputError("{}: a quote is not closed; close it on the same line", place());
  if (outcome == CellSplitter::Outcome::text_after_quote)
    throw InputError("{}: text follows a closing quote; put the whole cell in the quotes", place());
  cells_ = splitter_.cells();
  cells_.resize(splitter_.filled());
}

}  // namespace metafuse
