#include "engine/io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <locale>
#include <ostream>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kMostDimensions = 64;  // NumPy's own limit.

/// What follows `key` and its colon in the header, which is a Python dictionary; empty if it is absent.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) return {};
  return header.substr(std::min(header.find_first_not_of(' ', colon + 1), header.size()));
}

std::optional<std::vector<std::int64_t>> parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) return std::nullopt;
  text = text.substr(1, close - 1);
  std::vector<std::int64_t> shape;
  constexpr std::string_view kBetween = ", L";  // Python 2 wrote 3L.
  for (std::size_t at = text.find_first_not_of(kBetween); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kBetween, at);
    const std::int64_t extent = parse_integer(text.substr(at, end - at)).value_or(-1);
    if (extent < 0 || shape.size() == kMostDimensions) return std::nullopt;
    shape.push_back(extent);
    at = text.find_first_not_of(kBetween, end);
  }
  return shape;
}

double from_float16(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10U) & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15U) != 0 ? -magnitude : magnitude;
}

std::string as_utf8(char32_t letter) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  std::array<char8_t, 4> bytes{};
  const char32_t* read = nullptr;
  char8_t* end = bytes.data();
  utf8.out(state, &letter, &letter + 1, read, bytes.data(), bytes.data() + bytes.size(), end);
  return end == bytes.data() ? "\uFFFD" : std::string(bytes.data(), end);
}

}  // namespace

NpyArray::NpyArray(std::string bytes, std::string place)
    : bytes_(std::move(bytes)), place_(std::move(place)) {
  read_header();
  // The claim is compared with what is there, so an absurd one is neither allocated nor overflows.
  const std::int64_t present = std::ssize(bytes_) - data_offset_;
  if (std::ranges::contains(shape_, 0)) size_ = 0;
  for (const std::int64_t extent : shape_) {
    if (size_ > 0 && size_ <= present) size_ = extent <= present / size_ ? size_ * extent : present + 1;
  }
  if (size_ > present / item_bytes_) {
    throw InputError(
        "{}: the file is truncated: its header promises shape {} at {} bytes each, and only {} bytes follow; "
        "copy or save it again",
        place_, shape_text(), item_bytes_, present);
  }
  if (size_ * item_bytes_ != present) {
    throw InputError("{}: {} bytes follow the array of shape {}; save one array to a file", place_,
                     present - size_ * item_bytes_, shape_text());
  }
}

void NpyArray::read_header() {
  if (!bytes_.starts_with(kNpyMagic)) {
    throw InputError("{}: this does not start as a .npy file does; write it with numpy.save", place_);
  }
  const auto damaged = [&] {
    return InputError("{}: the header is truncated or damaged; copy or save the file again", place_);
  };
  if (bytes_.size() < 12) throw damaged();
  const int version = static_cast<unsigned char>(bytes_[6]);
  if (version < 1 || version > 3) {
    throw InputError("{}: .npy version {} is unknown; save it with numpy.save as version 1, 2 or 3", place_,
                     version);
  }
  const std::int64_t length_bytes = version == 1 ? 2 : 4;
  const auto length = static_cast<std::int64_t>(word(&bytes_[8], length_bytes));
  data_offset_ = 8 + length_bytes + length;
  if (data_offset_ > std::ssize(bytes_)) throw damaged();

  const std::string_view header = std::string_view(bytes_).substr(8 + length_bytes, length);
  const std::string_view descr = header_value(header, "descr");
  if (descr.starts_with('[')) {
    throw InputError("{}: this is a structured array; save its fields as one plain array", place_);
  }
  const std::string_view order = header_value(header, "fortran_order");
  fortran_order_ = order.starts_with("True");
  auto shape = parse_shape(header_value(header, "shape"));
  if (descr.empty() || !shape || (!fortran_order_ && !order.starts_with("False"))) throw damaged();
  shape_ = std::move(*shape);
  read_type(std::string(descr.substr(1, descr.find(descr[0], 1) - 1)));
}

void NpyArray::read_type(const std::string& descr) {
  if (descr.size() >= 2) kind_ = descr[1];
  if (kind_ == 'O') {
    throw InputError(
        "{}: this array holds pickled Python objects; load it with numpy.load(..., allow_pickle=True) "
        "and save it again as numbers or strings, such as numpy.stack(array).astype('float32')",
        place_);
  }
  const std::int64_t width =
      descr.size() > 2 ? parse_integer(std::string_view(descr).substr(2)).value_or(0) : 0;
  const bool word_sized = width == 2 || width == 4 || width == 8;
  const bool known = (kind_ == 'b' && width == 1) || (kind_ == 'f' && word_sized) ||
                     ((kind_ == 'i' || kind_ == 'u') && (width == 1 || word_sized)) ||
                     ((kind_ == 'S' || kind_ == 'U') && width > 0 && width <= INT32_MAX);
  if (!known) {
    throw InputError(
        "{}: elements of type {} cannot be read; convert them with astype('float32') or astype('int64')",
        place_, shown(descr));
  }
  big_endian_ = descr[0] == '>';
  item_bytes_ = kind_ == 'U' ? 4 * width : width;
}

std::string NpyArray::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape_, ", "), shape_.size() == 1 ? "," : "");
}

const char* NpyArray::element(std::int64_t index) const {
  std::int64_t stored = index;
  if (fortran_order_) {
    stored = 0;
    for (std::size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis]) {
      stored = stored * shape_[axis] + index % shape_[axis];
    }
  }
  return bytes_.data() + data_offset_ + stored * item_bytes_;
}

std::uint64_t NpyArray::word(const char* at, std::int64_t bytes) const {
  std::uint64_t value = 0;
  for (std::int64_t i = 0; i < bytes; ++i) {
    value = (value << 8U) | static_cast<unsigned char>(at[big_endian_ ? i : bytes - 1 - i]);
  }
  return value;
}

std::int64_t NpyArray::signed_word(std::int64_t index) const {
  const std::uint64_t sign = std::uint64_t{1} << static_cast<unsigned>(8 * item_bytes_ - 1);
  return static_cast<std::int64_t>((word(element(index), item_bytes_) ^ sign) - sign);
}

double NpyArray::number(std::int64_t index) const {
  if (kind_ == 'S' || kind_ == 'U') {
    throw InputError("{}: this array holds strings where numbers are needed; convert it with astype", place_);
  }
  if (kind_ == 'i') return static_cast<double>(signed_word(index));
  const std::uint64_t bits = word(element(index), item_bytes_);
  if (kind_ != 'f') return static_cast<double>(bits);
  if (item_bytes_ == 2) return from_float16(bits);
  return item_bytes_ == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                          : std::bit_cast<double>(bits);
}

std::optional<std::int64_t> NpyArray::integer(std::int64_t index) const {
  if (kind_ == 'i') return signed_word(index);
  if (kind_ == 'u' || kind_ == 'b') {
    const auto value = static_cast<std::int64_t>(word(element(index), item_bytes_));
    return value < 0 ? std::nullopt : std::optional(value);
  }
  if (item_bytes_ == 2) return whole_number(number(index), 0x1p11);
  return whole_number(number(index), item_bytes_ == 4 ? 0x1p24 : 0x1p53);
}

std::string NpyArray::text(std::int64_t index) const {
  const char* const at = element(index);
  if (kind_ != 'S' && kind_ != 'U') {
    const std::optional<std::int64_t> whole = integer(index);
    return whole ? std::to_string(*whole) : fmt::to_string(number(index));
  }
  // Bytes have no stated encoding; ASCII reads the same in all of them.
  std::string letters;
  const std::int64_t step = kind_ == 'U' ? 4 : 1;
  for (std::int64_t offset = 0; offset < item_bytes_; offset += step) {
    const auto letter = static_cast<char32_t>(word(at + offset, step));
    if (letter == 0) break;
    if (kind_ == 'S' && letter > 127) {
      throw InputError("{}: element {} is bytes that are not ASCII; convert them with numpy.char.decode",
                       place_, index);
    }
    letters += as_utf8(letter);
  }
  return letters;
}

NpyArray read_npy(const std::string& path) { return {read_bytes(path), path}; }

void write_npy(std::ostream& out, const DenseMatrix& matrix) {
  // Any two 32-bit extents fit, and the data start on a multiple of 64 bytes as the format asks.
  constexpr char kHeaderBytes = 128 - 10;
  const std::string dictionary = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", matrix.rows, matrix.columns);
  out << kNpyMagic << '\1' << '\0' << kHeaderBytes << '\0'
      << fmt::format("{:<{}}\n", dictionary, int{kHeaderBytes} - 1);
  write_raw(out, std::span(matrix.values));
}

}  // namespace metafuse
