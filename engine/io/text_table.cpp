#include "engine/io/text_table.h"

#include <algorithm>
#include <array>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::array<std::string_view, 7> kSpreadsheetErrors{"#N/A",   "#REF!", "#DIV/0!", "#VALUE!",
                                                             "#NAME?", "#NUM!", "#NULL!"};

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view without_leading_spaces(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with(kNoBreakSpace)) text.remove_prefix(text[0] == ' ' ? 1 : 2);
  return text;
}

std::string_view without_trailing_blanks(std::string_view text) {
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : 2);
  }
  return text;
}

/// Within a line a comment's # stands alone, so that "C#" and "Team #1" stay labels.
bool starts_comment(std::string_view line, std::size_t at) {
  return line[at] == '#' &&
         (at == 0 || (is_blank(line[at - 1]) && (at + 1 == line.size() || is_blank(line[at + 1]))));
}

/// Cuts the comment off `line` and returns its separator, which is '\n' if it has none.
char find_separator(std::string_view& line) {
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
  line = without_trailing_blanks(line.substr(0, end));
  if (first_tab < line.size()) return '\t';
  if (semicolon) return ';';
  if (comma) return ',';
  const std::size_t space = line.find(' ');
  const bool spaced =
      space != std::string_view::npos && (line[0] == '"' || parse_number(line.substr(0, space)));
  return spaced ? ' ' : '\n';
}

}  // namespace

TextTable::TextTable(const std::string& path) : path_(path), text_(read_text(path)) {}

bool TextTable::next_row() {
  const std::int64_t previous_line = line_;
  cells_.clear();
  while (cells_.empty()) {
    if (position_ == text_.size()) return false;
    split(next_line());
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

std::string_view TextTable::next_line() {
  const std::size_t first = position_;
  while (position_ < text_.size() && text_[position_] != '\n' && text_[position_] != '\r') ++position_;
  const std::string_view line(text_.data() + first, position_ - first);
  if (position_ < text_.size() && text_[position_] == '\r') ++position_;
  if (position_ < text_.size() && text_[position_] == '\n') ++position_;
  ++line_;
  return line;
}

void TextTable::split(std::string_view line) {
  line = without_leading_spaces(line);
  // These start like a comment, but skipping one would drop a row.
  for (const std::string_view error : kSpreadsheetErrors) {
    if (line.starts_with(error))
      throw InputError("{}: {} is a spreadsheet's error; put a value in its place", place(), error);
  }
  const char separator = find_separator(line);
  // A quoted empty cell is a value; separators at the end of a row are only a spreadsheet's padding.
  std::size_t filled = 0;
  while (!line.empty()) {
    const bool quoted = line[0] == '"';
    if (quoted) cells_.push_back(take_quoted(line));
    const std::size_t end = std::min(line.find(separator), line.size());
    const std::string_view bare = without_trailing_blanks(line.substr(0, end));
    if (!quoted) cells_.push_back(bare);
    if (quoted && !bare.empty()) {
      throw InputError("{}: {} follows a closing quote; put the whole cell in the quotes", place(),
                       shown(bare));
    }
    if (quoted || !bare.empty()) filled = cells_.size();
    line = without_leading_spaces(line.substr(std::min(end + 1, line.size())));
  }
  cells_.resize(filled);
}

/// Removes the quoted cell from the start of `rest`, and undoubles its quotes in place.
std::string_view TextTable::take_quoted(std::string_view& rest) {
  char* const cell = text_.data() + (rest.data() - text_.data());
  std::size_t length = 0;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest.substr(at).starts_with("\"\"")) {
      ++at;
    } else if (rest[at] == '"') {
      rest.remove_prefix(at + 1);
      return without_trailing_blanks(without_leading_spaces({cell, length}));
    }
    cell[length++] = rest[at];
  }
  throw InputError("{}: a quote is not closed; close it on the same line", place());
}

}  // namespace metafuse
