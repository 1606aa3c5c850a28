// Text into lines, and lines into cells, for tables with and without a header.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace metafuse {

/// Without the spaces, tabs, no-break spaces and line breaks at its ends.
std::string_view trimmed(std::string_view text);

/// The line at `position`, without its LF, CRLF or CR. Moves `position` to the next.
std::string_view take_line(std::string_view text, std::size_t& position);

/// Cuts rows into cells with libcsv. A quote that does not start a cell is a letter, as in `12" single`.
class CellSplitter {
 public:
  enum class Outcome : std::uint8_t { complete, open_quote, text_after_quote };

  CellSplitter();

  /// Starts a row. A run of spaces is one separator, and '\n' keeps the line as one cell.
  Outcome split(std::string_view line, char separator);
  /// Goes on with a row after `open_quote`.
  Outcome continue_with(std::string_view line);

  /// Trimmed and without quotes. Valid until the next split().
  const std::vector<std::string_view>& cells() const { return cells_; }
  /// The number of cells without the padding at the row's end: those that are empty and not in quotes.
  std::size_t filled() const { return filled_; }

 private:
  static void add_cell(void* letters, std::size_t length, void* splitter);
  bool feed(std::string_view text);

  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<char> letters_;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> lengths_;
  std::size_t filled_ = 0;
  bool spaced_ = false, complete_ = true;
};

}  // namespace metafuse
