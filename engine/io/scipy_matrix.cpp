#include "engine/io/scipy_matrix.h"

#include <algorithm>
#include <numeric>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// Every row and column costs memory even when it is empty, so a small file may not claim billions.
constexpr std::int64_t kMostEmptyLines = std::int64_t{1} << 24U;

constexpr std::string_view kSaveAgain = "save the matrix again with scipy.sparse.save_npz";

class ScipyReader {
 public:
  explicit ScipyReader(NpzFile& file) : file_(file), data_(file.array("data")) {
    const NpyArray shape = file.array("shape");
    if (shape.size() != 2) {
      throw InputError("{}: the matrix has {} dimension(s); reshape it to two", file.path(), shape.size());
    }
    rows_ = index_below(shape, 0, INT64_MAX);
    columns_ = index_below(shape, 1, INT64_MAX);
    if (std::max(rows_, columns_) > std::min<std::int64_t>(INT32_MAX, data_.size() + kMostEmptyLines)) {
      throw InputError(
          "{}: shape ({}, {}) is too large for a matrix of {} values; drop its empty rows and columns",
          file.path(), rows_, columns_, data_.size());
    }
  }

  SparseMatrix read() {
    const NpyArray name = file_.array("format");
    require_shape(name, name.size() == 1);
    const std::string format = name.text(0);
    entries_.reserve(data_.size());
    if (format == "csr" || format == "csc") {
      require_shape(data_, data_.shape().size() == 1);
      read_compressed(format == "csc", 1, 1);
    } else if (format == "bsr") {
      require_shape(data_, data_.shape().size() == 3 && data_.shape()[1] > 0 && data_.shape()[2] > 0);
      read_compressed(false, data_.shape()[1], data_.shape()[2]);
    } else if (format == "coo") {
      read_coordinates();
    } else if (format == "dia") {
      read_diagonals();
    } else {
      throw InputError("{}: the sparse format {} is unknown; convert the matrix with tocsr()", file_.path(),
                       shown(format));
    }
    return merge_entries();
  }

 private:
  struct Entry {
    std::pair<std::int32_t, std::int32_t> position;
    double value;
  };

  static void require_shape(const NpyArray& array, bool fits) {
    if (fits) return;
    throw InputError("{}: shape {} does not fit the rest of the matrix; {}", array.place(),
                     array.shape_text(), kSaveAgain);
  }

  static std::int64_t index_below(const NpyArray& array, std::int64_t at, std::int64_t bound) {
    const std::int64_t index = array.integer(at).value_or(-1);
    if (index < 0 || index >= bound) {
      throw InputError("{}: element {} is {}, which is out of range; {}", array.place(), at, array.text(at),
                       kSaveAgain);
    }
    return index;
  }

  void add(std::int64_t row, std::int64_t column, std::int64_t element) {
    const double value = data_.number(element);
    if (value != 0)
      entries_.push_back({{static_cast<std::int32_t>(row), static_cast<std::int32_t>(column)}, value});
  }

  /// CSR is BSR with blocks of one element, and CSC is the CSR of the transpose.
  void read_compressed(bool by_column, std::int64_t height, std::int64_t width) {
    const NpyArray starts = file_.array("indptr");
    const NpyArray indices = file_.array("indices");
    const std::int64_t lines = (by_column ? columns_ : rows_) / height;
    const std::int64_t places = (by_column ? rows_ : columns_) / width;
    require_shape(starts, starts.size() == lines + 1);
    require_shape(indices, indices.size() == data_.shape()[0]);
    std::int64_t block = index_below(starts, 0, 1);
    for (std::int64_t line = 0; line < lines; ++line) {
      const std::int64_t end = index_below(starts, line + 1, indices.size() + 1);
      if (end < block)
        throw InputError("{}: element {} is below the one before; {}", starts.place(), line + 1, kSaveAgain);
      for (; block < end; ++block) {
        const std::int64_t place = index_below(indices, block, places);
        for (std::int64_t cell = 0; cell < height * width; ++cell) {
          const std::int64_t major = line * height + cell / width;
          const std::int64_t minor = place * width + cell % width;
          add(by_column ? minor : major, by_column ? major : minor, block * height * width + cell);
        }
      }
    }
  }

  void read_coordinates() {
    const bool stacked = file_.has("coords");
    const NpyArray rows = file_.array(stacked ? "coords" : "row");
    const NpyArray columns = file_.array(stacked ? "coords" : "col");
    const std::int64_t skip = stacked ? data_.size() : 0;
    require_shape(rows, rows.size() == skip + data_.size());
    require_shape(columns, columns.size() == skip + data_.size());
    for (std::int64_t entry = 0; entry < data_.size(); ++entry) {
      add(index_below(rows, entry, rows_), index_below(columns, skip + entry, columns_), entry);
    }
  }

  /// data[d][column] lies in row column − offsets[d]; what falls outside the matrix is padding.
  void read_diagonals() {
    const NpyArray offsets = file_.array("offsets");
    require_shape(data_, data_.shape().size() == 2 && data_.shape()[0] == offsets.size());
    const std::int64_t length = data_.shape()[1];
    for (std::int64_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
      const std::optional<std::int64_t> offset = offsets.integer(diagonal);
      if (!offset) throw InputError("{}: element {} is not whole; {}", offsets.place(), diagonal, kSaveAgain);
      for (std::int64_t column = std::max<std::int64_t>(*offset, 0);
           column < std::min(length, columns_) && column - rows_ < *offset; ++column) {
        add(column - *offset, column, diagonal * length + column);
      }
    }
  }

  SparseMatrix merge_entries() {
    if (!std::ranges::is_sorted(entries_, {}, &Entry::position))
      std::ranges::sort(entries_, {}, &Entry::position);
    SparseMatrix matrix{.rows = static_cast<std::int32_t>(rows_),
                        .columns = static_cast<std::int32_t>(columns_),
                        .offsets = std::vector<std::int64_t>(rows_ + 1)};
    matrix.indices.reserve(entries_.size());
    matrix.values.reserve(entries_.size());
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto [row, column] = entry->position;
      double sum = 0;
      for (; entry != entries_.end() && entry->position == std::pair(row, column); ++entry)
        sum += entry->value;
      const float value = feature_value(sum, file_.path(), row, column);
      if (value == 0) continue;
      ++matrix.offsets[row + 1];
      matrix.indices.push_back(column);
      matrix.values.push_back(value);
    }
    std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
    return matrix;
  }

  NpzFile& file_;
  NpyArray data_;
  std::int64_t rows_ = 0, columns_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace

SparseMatrix read_scipy_matrix(NpzFile& file) { return ScipyReader(file).read(); }

}  // namespace metafuse
