#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/cell_splitter.h"

namespace metafuse {

/// The rows of a text table that has a header, gzipped or not. Cells are parted by commas, tabs, semicolons
/// or bars, and in double quotes may span lines. Blank rows are skipped, and no others: # starts no comment.
class CsvTable {
 public:
  /// The header is the first line that names all the `needed` columns, so a title may stand above it, though
  /// no row may. With none needed it is the first that is not blank.
  CsvTable(const std::string& path, const std::vector<std::string>& needed);

  const std::vector<std::string>& header() const { return header_; }
  char separator() const { return separator_; }

  /// The column of exactly this name or else, with letter case aside and a space as good as _ or -, the only
  /// such one. Throws InputError if two fit equally.
  std::optional<std::size_t> find_column(std::string_view name) const;
  /// Throws InputError, with the nearest name, if there is none.
  std::size_t column(std::string_view name) const;

  /// Moves to the next row; false at the end. Throws InputError if it is not as wide as the header.
  bool next_row();

  /// A cell of the current row, without quotes or surrounding spaces. Valid until next_row().
  std::string_view operator[](std::size_t column) const { return row_.cells()[column]; }

  const std::string& path() const { return path_; }
  /// Where the current row starts.
  std::int64_t line() const { return line_; }
  /// Where it ends, which is later if a cell in quotes spans lines.
  std::int64_t last_line() const { return lines_read_; }
  /// "path:line"
  std::string place() const;

  /// Throws InputError for a cell of the current row that is not `expected`.
  [[noreturn]] void refuse_cell(std::size_t column, std::string_view expected,
                                std::string_view remedy = "correct the cell") const;

 private:
  void find_header(const std::vector<std::string>& needed);
  void check_lines_above_header(const std::vector<std::string>& needed);
  void read_row();
  CellSplitter::Outcome split_unquoted_tsv(std::string_view line);
  void refuse_swallowed_rows(std::string_view lines) const;

  std::string path_, text_;
  std::vector<std::string> header_;
  CellSplitter row_;
  char separator_ = ',';
  bool spaced_header_ = false;  ///< Whether a space follows a separator in it.
  std::size_t position_ = 0;
  std::int64_t line_ = 0, lines_read_ = 0, header_line_ = 0;
};

}  // namespace metafuse
