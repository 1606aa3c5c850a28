#pragma once

#include <string>
#include <vector>

#include "engine/io/matrices.h"

namespace metafuse {

enum class Gaps : std::uint8_t { refused, allowed };

struct RowsShape {
  std::int64_t rows = 0;
  std::size_t width = 0;  ///< Of the widest, without the gaps at its end.
};

RowsShape shape_of_rows(const std::string& path);

/// A file of comma-separated numbers, row after row. With Gaps::allowed, `nan`, `NA` or nothing is NaN.
/// Throws InputError unless there are exactly `rows` rows of one width; `rows_are` says what each is for.
template <class Number>
std::vector<Number> read_number_rows(const std::string& path, std::int64_t rows, std::string_view rows_are,
                                     Gaps gaps = Gaps::refused);

/// Appends numbers that fit 32 bits. Returns the first field that is none, if any.
template <class Number>
const std::string_view* append_numbers(const std::vector<std::string_view>& fields, Gaps gaps,
                                       std::vector<Number>& numbers);

/// `values`, row after row, in the form that is cheaper to multiply.
Features features_of(std::int32_t rows, std::vector<float> values);

}  // namespace metafuse
