// Hashes of 64 bits, by which ids are sampled and copies are found.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "engine/io/matrices.h"

namespace metafuse {

inline std::uint64_t fingerprint(std::string_view text) { return std::hash<std::string_view>()(text); }

template <class Number>
std::uint64_t fingerprint(std::span<const Number> numbers) {
  return fingerprint(std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()));
}

inline std::uint64_t fingerprint(std::initializer_list<std::uint64_t> parts) {
  return fingerprint(std::span<const std::uint64_t>(parts));
}

inline std::uint64_t row_fingerprint(const Features& features, std::int64_t row) {
  if (const auto* dense = std::get_if<DenseMatrix>(&features))
    return fingerprint(std::span(dense->values).subspan(row * dense->columns, dense->columns));
  const auto* sparse = std::get_if<SparseMatrix>(&features);
  if (sparse == nullptr) return 0;
  const std::int64_t first = sparse->offsets[row];
  const std::int64_t size = sparse->offsets[row + 1] - first;
  return fingerprint({fingerprint(std::span(sparse->indices).subspan(first, size)),
                      fingerprint(std::span(sparse->values).subspan(first, size))});
}

}  // namespace metafuse
