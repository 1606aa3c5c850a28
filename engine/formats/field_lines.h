#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace metafuse {

/// The lines of a file whose format fixes the separator and has neither quoting nor comments, so that a name
/// may hold quotes or start with #. The file may be gzipped, and its lines may end in any way.
class FieldLines {
 public:
  /// A `separator` of ' ' stands for any run of spaces and tabs.
  FieldLines(const std::string& path, char separator);
  FieldLines(const FieldLines&) = delete;
  FieldLines& operator=(const FieldLines&) = delete;

  /// Moves to the next line that has a field; false at the end.
  bool next();

  /// As next(), where a line's position says what it describes: throws InputError if one is blank.
  bool next_in_order();

  /// From now on a line of nothing but separators counts, and has one empty field.
  void keep_empty_rows() { keeps_empty_rows_ = true; }

  /// Splits this line and those after it at another separator.
  void set_separator(char separator);

  /// The current line's, without surrounding spaces or empty fields at its end.
  const std::vector<std::string_view>& fields() const { return fields_; }
  std::string_view text() const { return current_; }
  std::int64_t line() const { return line_; }
  const std::string& path() const { return path_; }

  /// "path:line"
  std::string place() const;

  /// Throws InputError unless there are `least` to `most` fields. `layout` says what they should be.
  void expect(std::size_t least, std::size_t most, std::string_view layout) const;

  /// A field as a whole number from `least` to `most`. Throws InputError, which calls it `what`.
  std::int64_t integer(std::size_t field, std::int64_t least, std::int64_t most, std::string_view what) const;

 private:
  std::string path_, text_;
  std::string_view current_;
  std::size_t position_ = 0;
  std::vector<std::string_view> fields_;
  std::int64_t line_ = 0;
  char separator_;
  bool keeps_empty_rows_ = false;
};

/// Replaces `fields` with the parts of `text`, as FieldLines parts a line.
void split_fields(std::string_view text, char separator, std::vector<std::string_view>& fields);

}  // namespace metafuse
