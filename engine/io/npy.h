// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/matrices.h"

namespace metafuse {

/// An array of booleans, integers, floats or strings. Elements are indexed in C order, whatever the order
/// and the endianness of the file.
class NpyArray {
 public:
  /// `bytes` is a whole .npy file, and `place` names it in messages. Throws InputError.
  NpyArray(std::string bytes, std::string place);

  const std::string& place() const { return place_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  std::int64_t size() const { return size_; }

  bool holds_strings() const { return kind_ == 'U' || kind_ == 'S'; }

  /// As NumPy prints it: "(3, 2)".
  std::string shape_text() const;

  /// Throws InputError for an array of strings.
  double number(std::int64_t index) const;

  /// Nothing for a float that is not whole, or so large that it may have been rounded.
  std::optional<std::int64_t> integer(std::int64_t index) const;

  /// A string, as UTF-8, or a number spelt out.
  std::string text(std::int64_t index) const;

 private:
  void read_header();
  void read_type(const std::string& descr);
  const char* element(std::int64_t index) const;
  std::uint64_t word(const char* at, std::int64_t bytes) const;
  std::int64_t signed_word(std::int64_t index) const;

  std::string bytes_, place_;
  std::vector<std::int64_t> shape_;
  std::int64_t size_ = 1, data_offset_ = 0, item_bytes_ = 0;
  char kind_ = 0;
  bool big_endian_ = false, fortran_order_ = false;
};

NpyArray read_npy(const std::string& path);

/// Writes C-order float32.
void write_npy(std::ostream& out, const DenseMatrix& matrix);

}  // namespace metafuse
