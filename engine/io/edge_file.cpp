#include "engine/io/edge_file.h"

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

class EdgeReader {
 public:
  EdgeReader(const std::string& path, const std::array<EdgeEnd, 2>& ends) : path_(path), ends_(ends) {}

  void operator()(TextTable& table) {
    std::int64_t columns = 2;
    while (table.next_row()) {
      columns = std::ssize(table.cells());
      // A transposed list is named as such before its ids are found to be out of range.
      if (table.rows_read() == 2 && table.at_end()) check_width(2, columns);
      for (std::size_t end = 0; end < 2; ++end) {
        if (end == table.cells().size()) {
          throw InputError(
              "{}: an edge needs two ids and this row has one; part them with a tab, a comma or a space, "
              "and start a line that is no edge with #",
              table.place());
        }
        const std::optional<std::int64_t> id = parse_integer(table.cells()[end]);
        if (!id) table.refuse_cell(end, "a node id (a whole number below 2^63)");
        add(end, *id, [&] { return table.place(); });
      }
    }
    check_width(table.rows_read(), columns);
  }

  void operator()(const NpyArray& array) {
    if (array.size() == 0) return;
    if (array.shape().size() != 2 || array.shape()[1] < 2) {
      throw InputError("{}: edges need shape (edges, 2), not {}; reshape the array", path_,
                       array.shape_text());
    }
    const std::int64_t columns = array.shape()[1];
    if (array.shape()[0] == 2) check_width(2, columns);  // Before its ids are found to be out of range.
    for (std::int64_t row = 0; row < array.shape()[0]; ++row) {
      for (int end = 0; end < 2; ++end) {
        const auto place = [&] { return fmt::format("{}: element [{}, {}]", path_, row, end); };
        const std::optional<std::int64_t> id = array.integer(row * columns + end);
        if (!id) {
          throw InputError("{} is {}, which is not exactly a node id; save the ids as int64", place(),
                           array.text(row * columns + end));
        }
        add(end, *id, place);
      }
    }
    if (array.shape()[0] != 2) check_width(array.shape()[0], columns);
  }

  void operator()(const SparseMatrix& matrix) {
    for (std::int32_t row = 0; row < matrix.rows; ++row) {
      for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
        const auto place = [&] {
          return fmt::format("{}: element [{}, {}]", path_, row, matrix.indices[entry]);
        };
        add(0, row, place);
        add(1, matrix.indices[entry], place);
      }
    }
  }

  EdgeIds take() { return std::move(ids_); }

 private:
  void add(std::size_t end, std::int64_t id, const auto& place) {
    const auto& [type, count] = ends_[end];
    if (id < 0) throw InputError("{}: {} {} is negative; ids count from 0", place(), type, id);
    if (count && id >= count->nodes) {
      throw InputError(
          "{}: {} {} is out of range, as {} gives {} nodes, 0 to {}; check that ids count from 0 and "
          "that `from` and `to` are in the order of the columns",
          place(), type, id, count->origin, count->nodes, count->nodes - 1);
    }
    ids_[end].push_back(id);
  }

  bool mostly_zeros_and_ones() const {
    std::size_t small = 0;
    for (std::size_t edge = 0; edge < ids_[0].size(); ++edge)
      small += ids_[0][edge] <= 1 && ids_[1][edge] <= 1 ? 1 : 0;
    return 2 * small > ids_[0].size();
  }

  void check_width(std::int64_t rows, std::int64_t columns) const {
    if (rows == 2 && columns > 2) {
      throw InputError(
          "{}: 2 rows of {} look like an edge_index, with an edge in each column; transpose it or, if "
          "these are two edges, keep only their ids",
          path_, columns);
    }
    if (columns > 2 && rows > 4 && mostly_zeros_and_ones()) {
      throw InputError(
          "{}: {} rows of {} look like an adjacency matrix, not a list of edges; save "
          "numpy.argwhere(matrix), or a SciPy sparse .npz",
          path_, rows, columns);
    }
    if (columns > 2) note(fmt::format("{}: only the first 2 of {} columns are read", path_, columns));
  }

  const std::string& path_;
  const std::array<EdgeEnd, 2>& ends_;
  EdgeIds ids_;
};

}  // namespace

EdgeIds read_edges(const std::string& path, const std::array<EdgeEnd, 2>& ends) {
  ArrayFile file = open_array_file(path);
  EdgeReader reader(path, ends);
  std::visit(reader, file);
  return reader.take();
}

}  // namespace metafuse
