#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/cell_splitter.h"

namespace metafuse {

/// The rows of a text table that has no header. Cells are parted by tabs, else semicolons, else commas, else
/// (after a number) spaces, and may be in double quotes. Blank lines and # comments are skipped.
class TextTable {
 public:
  explicit TextTable(const std::string& path);

  /// From now on spaces part cells after a word too.
  void part_words_at_spaces() { spaced_words_ = true; }

  /// Moves to the next row; false at the end. Throws InputError if it is not as wide as the first.
  bool next_row();

  /// The current row, without quotes, surrounding spaces or empty cells at its end. Valid until next_row().
  const std::vector<std::string_view>& cells() const { return cells_; }

  std::int64_t rows_read() const { return rows_; }
  std::int64_t line() const { return line_; }

  /// Whether only white space follows the current row.
  bool at_end() const { return text_.find_first_not_of(" \t\r\n", position_) == std::string::npos; }

  /// The first line that was skipped between two rows, or zero.
  std::int64_t first_gap() const { return first_gap_; }

  /// The first line so far whose comment might be data, as in `#tag` or `Flat # 5`, or zero.
  std::int64_t first_doubtful_comment() const { return first_doubtful_comment_; }

  /// Of the current row; '\n' if it has none.
  char separator() const { return separator_; }

  /// "path:line"
  std::string place() const;

  /// Throws InputError for a cell of the current row that is not `expected`, with the likely cause.
  [[noreturn]] void refuse_cell(std::size_t column, std::string_view expected) const;

 private:
  void split(std::string_view line);

  std::string path_, text_;
  CellSplitter splitter_;
  std::vector<std::string_view> cells_;
  std::size_t position_ = 0, width_ = 0;
  std::int64_t line_ = 0, rows_ = 0, first_line_ = 0, first_gap_ = 0, first_doubtful_comment_ = 0;
  char separator_ = '\n';
  bool spaced_words_ = false;
};

}  // namespace metafuse
