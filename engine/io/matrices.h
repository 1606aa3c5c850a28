// Matrices in the host's memory.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace metafuse {

struct DenseMatrix {
  std::int32_t rows = 0, columns = 0;
  std::vector<float> values;  ///< Row-major, with no padding.

  std::span<float> row(std::int64_t index) { return std::span(values).subspan(index * columns, columns); }
  std::span<const float> row(std::int64_t index) const {
    return std::span(values).subspan(index * columns, columns);
  }
};

/// Compressed rows. Each row's columns ascend and none repeats.
struct SparseMatrix {
  std::int32_t rows = 0, columns = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;  ///< Empty in an adjacency matrix, which is only a pattern.
};

using Features = std::variant<std::monostate, DenseMatrix, SparseMatrix>;

/// Zero where there are no features.
inline std::int32_t columns_of(const Features& features) {
  if (const auto* dense = std::get_if<DenseMatrix>(&features)) return dense->columns;
  const auto* sparse = std::get_if<SparseMatrix>(&features);
  return sparse != nullptr ? sparse->columns : 0;
}

enum class Repeats : std::uint8_t { merge, keep };

/// The (row, column) pairs as a pattern. One that keeps repeats is no adjacency matrix, but lists of pairs.
SparseMatrix pattern_of(std::int32_t rows, std::int32_t columns, const std::vector<std::int32_t>& pair_rows,
                        const std::vector<std::int32_t>& pair_columns, Repeats repeats = Repeats::merge);

/// A square pattern, with each row that is not empty listing itself too.
SparseMatrix with_diagonal(const SparseMatrix& pattern);

SparseMatrix transposed(const SparseMatrix& matrix);

/// A pattern's entries become ones.
DenseMatrix densified(const SparseMatrix& matrix);

/// The matrix in the form that is cheaper to multiply: sparse if at most a fifth of it is non-zero.
Features compact(DenseMatrix matrix);
Features compact(SparseMatrix matrix);

}  // namespace metafuse
