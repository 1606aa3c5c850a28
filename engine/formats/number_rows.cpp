#include "engine/formats/number_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {

template <class Number>
const std::string_view* append_numbers(const std::vector<std::string_view>& fields, Gaps gaps,
                                       std::vector<Number>& numbers) {
  for (const std::string_view& field : fields) {
    // pandas writes a row of one missing value as "".
    const bool gap = gaps == Gaps::allowed && (is_missing_number(field) || field == R"("")");
    const std::optional<double> number = gap ? std::optional<double>(NAN) : parse_number(field);
    if (!number || (!fits_float(*number) && (gaps != Gaps::allowed || !std::isnan(*number)))) return &field;
    numbers.push_back(static_cast<Number>(*number));
  }
  return nullptr;
}

RowsShape shape_of_rows(const std::string& path) {
  FieldLines lines(path, ',');
  lines.keep_empty_rows();
  RowsShape shape;
  for (; lines.next_in_order(); ++shape.rows) shape.width = std::max(shape.width, lines.fields().size());
  return shape;
}

template <class Number>
std::vector<Number> read_number_rows(const std::string& path, std::int64_t rows, std::string_view rows_are,
                                     Gaps gaps) {
  FieldLines lines(path, ',');
  std::vector<Number> numbers;
  // Any row may end in gaps, so the first does not give the width.
  std::size_t width = gaps == Gaps::allowed ? shape_of_rows(path).width : 0;
  if (gaps == Gaps::allowed) lines.keep_empty_rows();
  std::int64_t found = 0;
  for (; lines.next_in_order(); ++found) {
    if (width == 0) width = lines.fields().size();
    if (gaps == Gaps::refused || std::cmp_less(std::ranges::count(lines.text(), ',') + 1, width))
      lines.expect(width, width, "as many on every line, with commas between them");
    if (const std::string_view* bad = append_numbers(lines.fields(), gaps, numbers))
      throw InputError(
          "{}: {} is not a finite 32-bit number; correct it, or delete the line if it is a header",
          lines.place(), shown(*bad));
    numbers.resize((found + 1) * width, NAN);
  }
  if (found != rows)
    throw InputError("{}: there are {} lines for {} {}; give one line for each", path, found, rows, rows_are);
  return numbers;
}

Features features_of(std::int32_t rows, std::vector<float> values) {
  if (values.empty()) return {};
  const auto columns = static_cast<std::int32_t>(values.size() / rows);
  return compact(DenseMatrix{rows, columns, std::move(values)});
}

template const std::string_view* append_numbers(const std::vector<std::string_view>&, Gaps,
                                                std::vector<float>&);
template const std::string_view* append_numbers(const std::vector<std::string_view>&, Gaps,
                                                std::vector<double>&);
template std::vector<float> read_number_rows(const std::string&, std::int64_t, std::string_view, Gaps);
template std::vector<double> read_number_rows(const std::string&, std::int64_t, std::string_view, Gaps);

}  // namespace metafuse
