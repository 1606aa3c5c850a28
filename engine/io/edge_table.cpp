#include "engine/io/edge_table.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "engine/error.h"
#include "engine/io/array_file.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/spelling.h"

namespace metafuse {
namespace {

constexpr std::int32_t kMostEdgeTypes = 65536;
constexpr std::size_t kRowsLookedUpTogether = 64;
constexpr std::size_t kMostPairsInRow = std::size_t{1} << 20U;

std::vector<std::string> named_columns(const EdgeColumns& columns) {
  std::vector<std::string> names;
  for (const std::vector<IdColumns>& end : columns.ends) {
    for (const IdColumns& id : end) names.insert(names.end(), id.begin(), id.end());
  }
  if (!columns.type.empty()) names.push_back(columns.type);
  return names;
}

/// One rating has one name, whichever program saved it: 5.0 is 5, and 4,50 is 4.5.
std::string edge_type_name(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos && cell.find("E+") == std::string_view::npos)
    return std::string(cell);
  const std::optional<double> number =
      parse_written_number(cell, cell.find('.') == std::string_view::npos ? ',' : '.');
  return number ? fmt::format("{}", *number) : std::string(cell);
}

class EdgeTableReader {
 public:
  EdgeTableReader(const std::string& path, const EdgeColumns& columns, const std::array<EdgeEnd, 2>& ends)
      : table_(path, named_columns(columns)), ends_(ends) {
    for (std::size_t end = 0; end < 2; ++end) {
      for (const IdColumns& id : columns.ends[end]) {
        Source& source = sources_[end].emplace_back();
        for (const std::string& name : id) source.columns.push_back(table_.column(name));
        if (const auto list = columns.lists.find(id[0]); list != columns.lists.end())
          source.separator = list->second;
      }
    }
    if (!columns.type.empty()) type_column_ = table_.column(columns.type);
  }

  TypedEdges read() {
    std::int64_t edgeless = 0;
    std::int64_t first_edgeless = 0;
    while (table_.next_row()) {
      Row& row = rows_.emplace_back(Row{.line = table_.line()});
      for (std::size_t end = 0; end < 2; ++end) {
        row.first[end] = batch_[end].lengths.size();
        for (const Source& source : sources_[end]) read_ids(end, source);
        row.count[end] = batch_[end].lengths.size() - row.first[end];
      }
      if (row.count[0] > 0 && row.count[1] > 0) {
        row.type = read_type();
      } else if (++edgeless == 1) {
        first_edgeless = table_.line();
      }
      if (rows_.size() == kRowsLookedUpTogether) join_rows();
    }
    join_rows();
    if (edgeless > 0) {
      note(fmt::format("{}: {} row(s), such as line {}, give no edge from {} to {}, as an id is empty",
                       table_.path(), edgeless, first_edgeless, ends_[0].type, ends_[1].type));
    }
    name_types();
    return std::move(edges_);
  }

 private:
  struct Source {
    std::vector<std::size_t> columns;
    std::optional<std::string> separator;
  };

  /// One end's ids in the rows that are yet to be joined.
  struct Batch {
    std::string letters;
    std::vector<std::size_t> lengths;
    std::vector<std::string_view> ids;
    std::vector<std::int64_t> nodes;  ///< Of one row.
  };

  struct Row {
    std::int64_t line = 0;
    std::int32_t type = 0;
    std::array<std::size_t, 2> first{}, count{};  ///< In each end's batch.
  };

  void read_ids(std::size_t end, const Source& source) {
    const std::string_view cell = id_in_row(table_, source.columns, buffer_);
    if (source.separator) {
      if (cell.starts_with('[')) refuse_python_list(cell, table_.place());
      for (const std::string_view id : list_items(cell, *source.separator)) add(end, id, source);
    } else if (!cell.empty()) {
      add(end, cell, source);
    }
  }

  void add(std::size_t end, std::string_view id, const Source& source) {
    NodeNames* names = ends_[end].names;
    if (!source.separator && source.columns.size() == 1 && id.find('|') != std::string_view::npos &&
        (names == nullptr || !names->ids().find(id))) {
      throw InputError(
          "{0}: {1} may be one id or a list; give the relation `lists: {{{2}: \"|\"}}` for a list, or "
          "`lists: {{{2}: none}}` for one id",
          table_.place(), shown(id), table_.header()[source.columns[0]]);
    }
    if (names == nullptr && !parse_integer(id)) {
      table_.refuse_cell(source.columns[0], fmt::format("the row number of a {}", ends_[end].type),
                         "to name its nodes, give the type a table with `file` and `id`");
    }
    batch_[end].letters += id;
    batch_[end].lengths.push_back(id.size());
  }

  std::int32_t read_type() {
    if (!type_column_) return 0;
    if (table_[*type_column_].empty()) table_.refuse_cell(*type_column_, "a type of edge", "fill it in");
    const std::int32_t type = type_cells_.add(table_[*type_column_]);
    if (type == kMostEdgeTypes) {
      throw InputError("{}: `type_column` has more than {} different values; group them, or drop the key",
                       table_.place(), kMostEdgeTypes);
    }
    return type;
  }

  void join_rows() {
    for (std::size_t end = 0; end < 2; ++end) {
      Batch& batch = batch_[end];
      batch.ids.clear();
      const char* start = batch.letters.data();
      for (const std::size_t length : batch.lengths)
        batch.ids.emplace_back(std::exchange(start, start + length), length);
      if (ends_[end].names != nullptr) ends_[end].names->ids().prefetch(batch.ids);
    }
    for (const Row& row : rows_) join(row);
    rows_.clear();
    for (Batch& batch : batch_) {
      batch.letters.clear();
      batch.lengths.clear();
    }
  }

  void join(const Row& row) {
    const auto place = [&] { return fmt::format("{}:{}", table_.path(), row.line); };
    if (row.count[0] > 1 && row.count[1] > 1 && row.count[0] * row.count[1] > kMostPairsInRow) {
      throw InputError(
          "{}: lists of {} and {} ids make more than {} edges of one row; make the row a node between them",
          place(), row.count[0], row.count[1], kMostPairsInRow);
    }
    for (std::size_t end = 0; end < 2; ++end) {
      NodeNames* names = ends_[end].names;
      batch_[end].nodes.clear();
      for (const std::string_view id : std::span(batch_[end].ids).subspan(row.first[end], row.count[end])) {
        batch_[end].nodes.push_back(names != nullptr
                                        ? names->number(id, place)
                                        : ends_[end].node(parse_integer(id).value_or(-1), place));
      }
    }
    for (const std::int64_t from : batch_[0].nodes) {
      for (const std::int64_t to : batch_[1].nodes) {
        edges_.ids[0].push_back(from);
        edges_.ids[1].push_back(to);
      }
    }
    if (type_column_) edges_.types.resize(edges_.ids[0].size(), row.type);
  }

  void name_types() {
    IdTable names;
    std::vector<std::int32_t> name_of_cell(type_cells_.size());
    for (std::int32_t cell = 0; cell < type_cells_.size(); ++cell)
      name_of_cell[cell] = names.add(edge_type_name(type_cells_[cell]));
    const std::vector<std::int32_t> rank = names.sort();
    for (std::int32_t& type : edges_.types) type = rank[name_of_cell[type]];
    edges_.type_names = names.strings();
    note_near_twins(names, table_.path(), "types of edge");
    const auto is_number = [](const std::string& name) {
      return fits_float(parse_number(name).value_or(NAN));
    };
    const auto word = std::ranges::find_if_not(edges_.type_names, is_number);
    if (word != edges_.type_names.end() && std::ranges::any_of(edges_.type_names, is_number))
      note(fmt::format("{}: {} is a type of edge of its own, among others that are numbers", table_.path(),
                       shown(*word)));
  }

  CsvTable table_;
  const std::array<EdgeEnd, 2>& ends_;
  std::array<std::vector<Source>, 2> sources_;
  std::optional<std::size_t> type_column_;
  std::array<Batch, 2> batch_;
  std::vector<Row> rows_;
  std::string buffer_;
  IdTable type_cells_;
  TypedEdges edges_;
};

}  // namespace

TypedEdges read_edge_table(const std::string& path, const EdgeColumns& columns,
                           const std::array<EdgeEnd, 2>& ends) {
  if (columns.ends[0].empty() || is_numpy_path(path)) return {read_edges(path, ends)};
  return EdgeTableReader(path, columns, ends).read();
}

}  // namespace metafuse
