#include "engine/io/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "engine/error.h"

namespace metafuse {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) { return parse_whole_text<double>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto integer = parse_whole_text<std::int64_t>(text)) return integer;
  const std::optional<double> number = parse_number(text);
  if (!number) return std::nullopt;
  const auto digits = std::ranges::count_if(text.substr(0, text.find_first_of("eE")),
                                            [](char c) { return c >= '0' && c <= '9'; });
  if (std::abs(*number) >= std::pow(10.0, digits)) return std::nullopt;
  return whole_number(*number);
}

std::optional<std::int64_t> whole_number(double value, double exact_limit) {
  if (std::abs(value) < exact_limit && value == std::trunc(value)) return static_cast<std::int64_t>(value);
  return std::nullopt;
}

bool fits_float(double value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

float feature_value(double value, std::string_view place, std::int64_t row, std::int64_t column) {
  if (!fits_float(value)) {
    throw InputError(
        "{}: element [{}, {}] is {}, which is not a finite 32-bit number; fill in or rescale such values",
        place, row, column, value);
  }
  return static_cast<float>(value);
}

}  // namespace metafuse
