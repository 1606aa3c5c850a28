#include "engine/formats/number_rows.h"

#include <cmath>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {

template <class Number>
const std::string_view* append_numbers(const std::vector<std::string_view>& fields, Gaps gaps,
                                       std::vector<Number>& numbers) {
  for (const std::string_view& field : fields) {
    const std::optional<double> number = parse_number(field);
    if (!number || (!fits_float(*number) && (gaps != Gaps::allowed || !std::isnan(*number)))) return &field;
    numbers.push_back(static_cast<Number>(*number));
  }
  return nullptr;
}

template <class Number>
std::vector<Number> read_number_rows(const std::string& path, std::int64_t rows, std::string_view rows_are,
                                     Gaps gaps) {
  FieldLines lines(path, ',');
  std::vector<Number> numbers;
  std::size_t width = 0;
  std::int64_t found = 0;
  for (; lines.next_in_order(); ++found) {
    if (found == 0) width = lines.fields().size();
    lines.expect(width, width, "as many on every line as on the first, with commas between them");
    if (const std::string_view* bad = append_numbers(lines.fields(), gaps, numbers))
      throw InputError(
          "{}: {} is not a finite 32-bit number; correct it, or delete the line if it is a header",
          lines.place(), shown(*bad));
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
