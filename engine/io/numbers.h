#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace metafuse {

/// The number that is the whole of `text`, in any locale; it may be NaN or infinite.
std::optional<double> parse_number(std::string_view text);

/// Also takes 3.0 and 3.000e+00, but not 1.23457e+11, whose last digits have been lost.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// `value`, if it is whole and below `exact_limit`, from which on its type skips whole numbers.
std::optional<std::int64_t> whole_number(double value, double exact_limit = 0x1p53);

/// False for NaN, infinity and what would overflow 32 bits.
bool fits_float(double value);

/// Element [row, column] of the array at `place` as a float. Throws InputError unless it fits.
float feature_value(double value, std::string_view place, std::int64_t row, std::int64_t column);

}  // namespace metafuse
