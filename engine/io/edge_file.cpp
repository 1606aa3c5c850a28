#include "engine/io/edge_file.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// Whether an id is a word that heads columns, such as `source`, or `userId` for the type user.
bool is_column_heading(std::string_view id, const std::string& type) {
  const auto letters = [](std::string_view text) {
    std::string word = lower_case(text);
    std::erase_if(word, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    return word;
  };
  const std::string word = letters(id);
  const auto is_typed = [&](const char* ending) { return type.size() > 1 && word == letters(type) + ending; };
  constexpr std::array kHeadings{"id",  "name", "source", "target", "src",
                                 "dst", "from", "to",     "head",   "tail"};
  return std::ranges::contains(kHeadings, word) ||
         std::ranges::any_of(std::array{"", "s", "id", "name"}, is_typed);
}

class EdgeReader {
 public:
  EdgeReader(const std::string& path, const std::array<EdgeEnd, 2>& ends) : path_(path), ends_(ends) {}

  void operator()(TextTable& table) {
    if (ends_[0].names != nullptr) table.part_words_at_spaces();
    const auto place = [&] { return table.place(); };
    std::int64_t columns = 2;
    std::int64_t first_line = 0;
    char separator = 0;
    while (table.next_row()) {
      const std::vector<std::string_view>& cells = table.cells();
      columns = std::ssize(cells);
      if (table.rows_read() == 1) {
        first_line = table.line();
        separator = table.separator();
      }
      // A transposed list is named as such before its ids are found to be out of range.
      if (table.rows_read() == 2 && table.at_end() && parse_number(cells.front())) refuse_transposed(columns);
      for (std::size_t end = 0; end < 2; ++end) {
        if (end == cells.size()) {
          throw InputError(
              "{}: an edge needs two ids and this row has one; part them with a tab, a comma or a space, "
              "and start a line that is no edge with #",
              table.place());
        }
        if (ends_[end].names != nullptr) {
          ids_[end].push_back(ends_[end].names->number(cells[end], place));
          continue;
        }
        const std::optional<std::int64_t> id = parse_integer(cells[end]);
        if (!id) table.refuse_cell(end, "a node id (a whole number below 2^63)");
        add(end, *id, place);
      }
      if (columns > 2 && parse_integer(cells[0]).value_or(2) <= 1 && parse_integer(cells[1]).value_or(2) <= 1)
        ++small_rows_;
      if (table.separator() != separator && has_text_ids()) {
        throw InputError(
            "{}: this row's separator is not that of line {}; use one throughout, and put quotes round an id "
            "that holds a tab, a semicolon or a comma",
            table.place(), first_line);
      }
    }
    if (has_text_ids() && table.first_doubtful_comment() != 0) {
      throw InputError(
          "{}:{}: this # may start a comment or be part of an id; put quotes round such an id, and give a "
          "comment a line of its own that starts with '# '",
          path_, table.first_doubtful_comment());
    }
    if (table.rows_read() > 0) refuse_header(first_line);
    check_width(table.rows_read(), columns);
  }

  void operator()(const NpyArray& array) {
    if (array.size() == 0) return;
    if (array.shape().size() != 2 || array.shape()[1] < 2) {
      throw InputError("{}: edges need shape (edges, 2), not {}; reshape the array", path_,
                       array.shape_text());
    }
    const std::int64_t columns = array.shape()[1];
    if (array.shape()[0] == 2) refuse_transposed(columns);  // Before its ids are found to be out of range.
    for (std::int64_t row = 0; row < array.shape()[0]; ++row) {
      for (int end = 0; end < 2; ++end) {
        const auto place = [&] { return fmt::format("{}: element [{}, {}]", path_, row, end); };
        if (array.holds_strings() && ends_[end].names != nullptr) {
          ids_[end].push_back(ends_[end].names->number(array.text(row * columns + end), place));
          continue;
        }
        const std::optional<std::int64_t> id = array.integer(row * columns + end);
        if (!id) {
          throw InputError("{} is {}, which is not exactly a node id; save the ids as int64", place(),
                           array.text(row * columns + end));
        }
        add(end, *id, place);
      }
      if (columns > 2 && !array.holds_strings() &&
          std::max(array.number(row * columns), array.number(row * columns + 1)) <= 1)
        ++small_rows_;
    }
    check_width(array.shape()[0], columns);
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
    ids_[end].push_back(ends_[end].node(id, place));
  }

  bool has_text_ids() const {
    return std::ranges::any_of(
        ends_, [](const EdgeEnd& end) { return end.names != nullptr && end.names->is_text(); });
  }

  /// Among words, a header would pass for an edge between two more nodes.
  void refuse_header(std::int64_t line) const {
    for (std::size_t end = 0; end < 2; ++end) {
      NodeNames* names = ends_[end].names;
      if (names == nullptr || names->is_closed() || std::ranges::count(ids_[end], ids_[end][0]) > 1) continue;
      const std::string_view id = names->ids()[static_cast<std::int32_t>(ids_[end][0])];
      if (!is_column_heading(id, ends_[end].type)) continue;
      throw InputError(
          "{}:{}: {} looks like a header; name the two columns in the relation's `columns` or, if this is an "
          "edge, move it down",
          path_, line, shown(id));
    }
  }

  void refuse_transposed(std::int64_t columns) const {
    if (columns > 2) {
      throw InputError(
          "{}: 2 rows of {} look like an edge_index, with an edge in each column; transpose it or, if "
          "these are two edges, keep only their ids",
          path_, columns);
    }
  }

  void check_width(std::int64_t rows, std::int64_t columns) const {
    if (rows > 4 && 2 * small_rows_ > rows) {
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
  std::int64_t small_rows_ = 0;  ///< Those of more than two columns that start with two of 0 and 1.
};

}  // namespace

void EdgeEnd::refuse(std::int64_t id, const std::string& place) const {
  if (id < 0 || !count) throw InputError("{}: {} {} is negative; ids count from 0", place, type, id);
  throw InputError(
      "{}: {} {} is out of range, as {} gives {} nodes, 0 to {}; check that ids count from 0 and "
      "that `from` and `to` are in the order of the columns",
      place, type, id, count->origin, count->nodes, count->nodes - 1);
}

EdgeIds read_edges(const std::string& path, const std::array<EdgeEnd, 2>& ends) {
  ArrayFile file = open_array_file(path);
  EdgeReader reader(path, ends);
  std::visit(reader, file);
  return reader.take();
}

}  // namespace metafuse
