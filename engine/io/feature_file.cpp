#include "engine/io/feature_file.h"

#include <cmath>

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// pandas and R write row numbers unless told not to, and as a feature they would drown the others.
void refuse_row_numbers(const DenseMatrix& matrix, const std::string& path) {
  constexpr std::int32_t kFewestRows = 10;
  if (matrix.rows < kFewestRows || matrix.columns < 2 || (matrix.values[0] != 0 && matrix.values[0] != 1))
    return;
  for (std::int64_t row = 1; row < matrix.rows; ++row) {
    if (matrix.values[row * matrix.columns] !=
        static_cast<float>(static_cast<double>(row) + matrix.values[0]))
      return;
  }
  throw InputError(
      "{}: the first column only numbers the rows; delete it (in pandas, save with index=False) or, if it is "
      "a feature, move it to another place",
      path);
}

DenseMatrix feature_matrix(TextTable& table) {
  DenseMatrix matrix;
  while (table.next_row()) {
    matrix.columns = static_cast<std::int32_t>(table.cells().size());
    for (std::size_t column = 0; column < table.cells().size(); ++column) {
      const double value = parse_number(table.cells()[column]).value_or(NAN);
      if (!fits_float(value)) table.refuse_cell(column, "a finite 32-bit number");
      matrix.values.push_back(static_cast<float>(value));
    }
    if (matrix.rows == INT32_MAX)
      throw InputError("{}: too many nodes for one type; split it", table.place());
    ++matrix.rows;
  }
  return matrix;
}

DenseMatrix feature_matrix(const NpyArray& array) {
  const std::vector<std::int64_t>& shape = array.shape();
  if (shape.empty() || shape.size() > 2 || shape.front() > INT32_MAX || shape.back() > INT32_MAX) {
    throw InputError("{}: features need shape (nodes, features), each below 2^31, not {}; reshape the array",
                     array.place(), array.shape_text());
  }
  DenseMatrix matrix{static_cast<std::int32_t>(shape[0]),
                     static_cast<std::int32_t>(shape.size() == 2 ? shape[1] : 1),
                     std::vector<float>(array.size())};
  for (std::int64_t at = 0; at < array.size(); ++at) {
    matrix.values[at] =
        feature_value(array.number(at), array.place(), at / matrix.columns, at % matrix.columns);
  }
  return matrix;
}

SparseMatrix feature_matrix(SparseMatrix& matrix) { return std::move(matrix); }

}  // namespace

Features read_features(const std::string& path, bool binarise) {
  ArrayFile file = open_array_file(path);
  return std::visit(
      [&](auto& source) {
        auto matrix = feature_matrix(source);
        if (matrix.rows == 0 || matrix.columns == 0) {
          throw InputError(
              "{}: there are no features in it; give a row for each node, or drop the `features` key", path);
        }
        if constexpr (std::is_same_v<decltype(matrix), DenseMatrix>) refuse_row_numbers(matrix, path);
        if (binarise) {
          for (float& value : matrix.values) value = value == 0 ? 0 : 1;
        }
        return compact(std::move(matrix));
      },
      file);
}

}  // namespace metafuse
