// The reference's numbers: double precision, each with the scale of the rounding error it may carry.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace metafuse::reference {

/// A value beside the sum of the absolute values of its terms. In any order of evaluation, a float result
/// errs by a few roundings of that magnitude, however much of it cancels.
struct Real {
  double value = 0, magnitude = 0;

  Real() = default;
  Real(double exact) : value(exact), magnitude(std::abs(exact)) {}
  Real(double result, double terms) : value(result), magnitude(terms) {}

  friend Real operator+(Real a, Real b) { return {a.value + b.value, a.magnitude + b.magnitude}; }
  friend Real operator-(Real a, Real b) { return {a.value - b.value, a.magnitude + b.magnitude}; }
  friend Real operator*(Real a, Real b) { return {a.value * b.value, a.magnitude * b.magnitude}; }
  Real& operator+=(Real other) { return *this = *this + other; }
};

/// A row-major matrix with no padding. A list is a table of one row, and an absent argument has no rows.
struct Table {
  int64_t rows = 0, columns = 0;
  std::vector<Real> cells;

  Table() = default;
  Table(int64_t row_count, int64_t column_count, double fill = 0)
      : rows(row_count), columns(column_count), cells(row_count * column_count, fill) {}

  template <class T>
  static Table list(const std::vector<T>& values) {
    Table table(1, std::ssize(values));
    for (int64_t i = 0; i < table.columns; ++i) table[i] = static_cast<double>(values[i]);
    return table;
  }

  Real& operator()(int64_t row, int64_t column) { return cells[row * columns + column]; }
  Real operator()(int64_t row, int64_t column) const { return cells[row * columns + column]; }
  Real& operator[](int64_t index) { return cells[index]; }
  Real operator[](int64_t index) const { return cells[index]; }

  template <class T>
  std::vector<T> values() const {
    std::vector<T> converted;
    converted.reserve(cells.size());
    for (const Real cell : cells) converted.push_back(static_cast<T>(cell.value));
    return converted;
  }

  /// `other` may be absent.
  friend Table operator+(Table sum, const Table& other) {
    for (int64_t i = 0; i < std::ssize(other.cells); ++i) sum[i] += other[i];
    return sum;
  }
};

}  // namespace metafuse::reference
