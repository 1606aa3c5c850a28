#include "engine/formats/field_lines.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/io/cell_splitter.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {

namespace {

/// Unlike a table's cell, a name here keeps a no-break space at its end, as in other readers of these
/// formats.
std::string_view without_blanks(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

}  // namespace

void split_fields(std::string_view text, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  while (!text.empty()) {
    const std::size_t end =
        std::min(separator == ' ' ? text.find_first_of(" \t") : text.find(separator), text.size());
    if (end > 0 || separator != ' ') fields.push_back(without_blanks(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

FieldLines::FieldLines(const std::string& path, char separator)
    : path_(path), text_(read_text(path)), separator_(separator) {}

bool FieldLines::next() {
  fields_.clear();
  while (fields_.empty()) {
    if (position_ == text_.size()) return false;
    current_ = take_line(text_, position_);
    ++line_;
    split_fields(current_, separator_, fields_);
    if (fields_.empty() && keeps_empty_rows_ && !without_blanks(current_).empty()) fields_.emplace_back();
  }
  return true;
}

bool FieldLines::next_in_order() {
  const std::int64_t expected = line_ + 1;
  if (!next()) return false;
  if (line_ == expected) return true;
  throw InputError("{}:{}: this line is blank, which would shift those after it; fill it in or delete it",
                   path_, expected);
}

void FieldLines::set_separator(char separator) {
  separator_ = separator;
  split_fields(current_, separator_, fields_);
}

std::string FieldLines::place() const { return fmt::format("{}:{}", path_, line_); }

void FieldLines::expect(std::size_t least, std::size_t most, std::string_view layout) const {
  if (fields_.size() >= least && fields_.size() <= most) return;
  throw InputError("{}: {} has {} field(s); write {}", place(), shown(current_), fields_.size(), layout);
}

std::int64_t FieldLines::integer(std::size_t field, std::int64_t least, std::int64_t most,
                                 std::string_view what) const {
  const std::optional<std::int64_t> value = parse_integer(fields_[field]);
  if (value && *value >= least && *value <= most) return *value;
  throw InputError("{}: {} is not {}, which is a whole number from {} to {}; {}", place(),
                   shown(fields_[field]), what, least, most,
                   !value && line_ == 1 ? "if this line is a header, delete it"
                                        : "correct it, and check that the files belong together");
}

}  // namespace metafuse
