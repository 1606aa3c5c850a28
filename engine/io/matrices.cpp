#include "engine/io/matrices.h"

#include <algorithm>
#include <numeric>

namespace metafuse {
namespace {

bool mostly_zero(std::int64_t non_zeros, std::int64_t rows, std::int64_t columns) {
  return non_zeros <= rows * columns / 5;
}

/// Where each row starts, given the row of every entry.
std::vector<std::int64_t> row_offsets(std::int32_t rows, const std::vector<std::int32_t>& entry_rows) {
  std::vector<std::int64_t> offsets(static_cast<std::size_t>(rows) + 1);
  for (const std::int32_t row : entry_rows) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

}  // namespace

SparseMatrix pattern_of(std::int32_t rows, std::int32_t columns, const std::vector<std::int32_t>& pair_rows,
                        const std::vector<std::int32_t>& pair_columns, Repeats repeats) {
  std::vector<std::int64_t> cursor = row_offsets(rows, pair_rows);
  std::vector<std::int32_t> by_row(pair_rows.size());
  for (std::size_t pair = 0; pair < pair_rows.size(); ++pair)
    by_row[cursor[pair_rows[pair]]++] = pair_columns[pair];

  SparseMatrix pattern{.rows = rows, .columns = columns};
  pattern.offsets.reserve(cursor.size());
  pattern.indices.reserve(by_row.size());
  auto first = by_row.begin();
  for (std::int32_t row = 0; row < rows; ++row) {
    const auto last = by_row.begin() + cursor[row];
    std::sort(first, last);
    pattern.indices.insert(pattern.indices.end(), first,
                           repeats == Repeats::keep ? last : std::unique(first, last));
    pattern.offsets.push_back(std::ssize(pattern.indices));
    first = last;
  }
  return pattern;
}

SparseMatrix with_diagonal(const SparseMatrix& pattern) {
  SparseMatrix result{.rows = pattern.rows, .columns = pattern.columns};
  for (std::int32_t row = 0; row < pattern.rows; ++row) {
    const auto first = pattern.indices.begin() + pattern.offsets[row];
    const auto last = pattern.indices.begin() + pattern.offsets[row + 1];
    if (first != last) std::set_union(first, last, &row, &row + 1, std::back_inserter(result.indices));
    result.offsets.push_back(std::ssize(result.indices));
  }
  return result;
}

SparseMatrix transposed(const SparseMatrix& matrix) {
  SparseMatrix result{.rows = matrix.columns,
                      .columns = matrix.rows,
                      .offsets = row_offsets(matrix.columns, matrix.indices),
                      .indices = std::vector<std::int32_t>(matrix.indices.size()),
                      .values = std::vector<float>(matrix.values.size())};
  std::vector<std::int64_t> cursor = result.offsets;
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const std::int64_t place = cursor[matrix.indices[entry]]++;
      result.indices[place] = row;
      if (!matrix.values.empty()) result.values[place] = matrix.values[entry];
    }
  }
  return result;
}

Features compact(DenseMatrix matrix) {
  const std::int64_t non_zeros = std::ranges::count_if(matrix.values, [](float value) { return value != 0; });
  if (!mostly_zero(non_zeros, matrix.rows, matrix.columns)) return matrix;
  SparseMatrix sparse{.rows = matrix.rows, .columns = matrix.columns};
  sparse.indices.reserve(non_zeros);
  sparse.values.reserve(non_zeros);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int32_t column = 0; column < matrix.columns; ++column) {
      const float value = matrix.values[row * matrix.columns + column];
      if (value == 0) continue;
      sparse.indices.push_back(column);
      sparse.values.push_back(value);
    }
    sparse.offsets.push_back(std::ssize(sparse.indices));
  }
  return sparse;
}

Features compact(SparseMatrix matrix) {
  if (mostly_zero(std::ssize(matrix.values), matrix.rows, matrix.columns)) return matrix;
  return densified(matrix);
}

DenseMatrix densified(const SparseMatrix& matrix) {
  DenseMatrix dense{matrix.rows, matrix.columns,
                    std::vector<float>(static_cast<std::size_t>(matrix.rows) * matrix.columns)};
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      dense.values[row * matrix.columns + matrix.indices[entry]] =
          matrix.values.empty() ? 1 : matrix.values[entry];
    }
  }
  return dense;
}

}  // namespace metafuse
