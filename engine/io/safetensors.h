// The safetensors container: a header's length in 8 bytes, that JSON header, and the tensors end to end.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace metafuse {

struct Tensor {
  std::vector<std::int64_t> shape;
  /// I64, F32 or U8, row-major. They are written in this order, which leaves each one aligned.
  std::variant<std::vector<std::int64_t>, std::vector<float>, std::string> values;

  bool operator==(const Tensor&) const = default;
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;

  bool operator==(const TensorFile&) const = default;
};

void write_safetensors(std::ostream& out, const TensorFile& file);

/// Reads `size` bytes. Every size that the header claims is checked against them before anything is
/// allocated. Throws InputError, which names `path`.
TensorFile read_safetensors(std::istream& in, std::uint64_t size, const std::string& path);

}  // namespace metafuse
