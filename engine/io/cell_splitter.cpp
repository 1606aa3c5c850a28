#include "engine/io/cell_splitter.h"

#include <csv.h>

#include <new>

namespace metafuse {
namespace {

constexpr unsigned char kCsvOptions = CSV_STRICT | CSV_EMPTY_IS_NULL;
constexpr std::size_t kCsvBufferStep = std::size_t{1} << 16U;

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\n'; };
  while (!text.empty() &&
         (blank(text.front()) || (text.front() == '\xC2' && text.starts_with(kNoBreakSpace))))
    text.remove_prefix(blank(text.front()) ? 1 : 2);
  while (!text.empty() && (blank(text.back()) || (text.back() == '\xA0' && text.ends_with(kNoBreakSpace))))
    text.remove_suffix(blank(text.back()) ? 1 : 2);
  return text;
}

std::string_view take_line(std::string_view text, std::size_t& position) {
  const std::size_t first = position;
  std::size_t end = first;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  position = end;
  if (position < text.size() && text[position] == '\r') ++position;
  if (position < text.size() && text[position] == '\n') ++position;
  return text.substr(first, end - first);
}

CellSplitter::CellSplitter()
    : parser_(new csv_parser, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), kCsvOptions);
  csv_set_blk_size(parser_.get(), kCsvBufferStep);
}

CellSplitter::Outcome CellSplitter::split(std::string_view line, char separator) {
  if (!complete_) *this = CellSplitter();
  letters_.clear();
  lengths_.clear();
  cells_.clear();
  filled_ = 0;
  spaced_ = separator == ' ';
  csv_set_delim(parser_.get(), separator == '\n' ? '\0' : separator);  // Text holds no NUL.
  return line.find_first_not_of(" \t") == std::string_view::npos ? Outcome::complete : continue_with(line);
}

CellSplitter::Outcome CellSplitter::continue_with(std::string_view line) {
  complete_ = false;
  if (!feed(line) || !feed("\n")) return Outcome::text_after_quote;
  if (!complete_) return Outcome::open_quote;
  const char* start = letters_.data();
  for (const std::size_t length : lengths_) {
    cells_.push_back(trimmed({start, length}));
    start += length;
  }
  return Outcome::complete;
}

bool CellSplitter::feed(std::string_view text) {
  const auto parse = [&](std::size_t length) {
    const auto end_row = [](int, void* splitter) { static_cast<CellSplitter*>(splitter)->complete_ = true; };
    text.remove_prefix(csv_parse(parser_.get(), text.data(), length, add_cell, end_row, this));
  };
  for (parse(text.size()); !text.empty(); parse(text.size())) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_->quoted != 0) return false;
    // libcsv's lax mode would take this quote too, but would also run on into the next rows after `"a"b`.
    csv_set_quote(parser_.get(), '\1');
    parse(1);
    csv_set_quote(parser_.get(), CSV_QUOTE);
  }
  return true;
}

void CellSplitter::add_cell(void* letters, std::size_t length, void* splitter) {
  auto& self = *static_cast<CellSplitter*>(splitter);
  if (letters == nullptr && self.spaced_) return;
  self.lengths_.push_back(length);
  if (letters == nullptr) return;
  const char* first = static_cast<const char*>(letters);
  self.letters_.insert(self.letters_.end(), first, first + length);
  self.filled_ = self.lengths_.size();
}

}  // namespace metafuse
