#include "engine/io/edge_table.h"

#include <algorithm>
#include <cmath>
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

[[noreturn]] void refuse_id_or_list(std::string_view id, char separator, const std::string& column,
                                    const std::string& place) {
  throw InputError(
      "{0}: {1} may be one id or a list; give the relation `lists: {{{2}: \"{3}\"}}` for a list, or "
      "`lists: {{{2}: none}}` for one id",
      place, shown(id), column, separator);
}

/// The comma or semicolon that parts `id` into other ids, if there is one.
std::optional<char> separator_of_ids(std::string_view id, const IdTable& ids) {
  for (const char separator : {';', ','}) {
    if (id.find(separator) == std::string_view::npos) continue;
    const std::vector<std::string_view> parts = list_items(id, {&separator, 1});
    const auto is_id = [&](std::string_view part) { return ids.find(part).has_value(); };
    if (!parts.empty() && std::ranges::all_of(parts, is_id)) return separator;
  }
  return std::nullopt;
}

/// Such as [] or [1, 2].
bool is_python_list_of_numbers(std::string_view id) {
  return id == "[]" || (id.starts_with('[') && id.ends_with(']') && id.find(',') != std::string_view::npos &&
                        id.find_first_not_of("0123456789, ", 1) == id.size() - 1);
}

/// How pandas and databases write a missing value. NA is more often a name.
bool may_mean_no_id(std::string_view id) { return id == "\\N" || (is_missing_number(id) && id.size() > 2); }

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
        source.possible_lists = {.path = path,
                                 .column = id[0],
                                 .ids = ends[end].names != nullptr ? &ends[end].names->ids() : nullptr};
      }
    }
    if (!columns.type.empty()) type_column_ = table_.column(columns.type);
  }

  void refuse_label(const std::string& label) const {
    const std::optional<std::size_t> column = table_.find_column(label);
    if (!column) return;
    const auto is_label = [&](const Source& source) { return source.columns == std::vector{*column}; };
    if (type_column_ != column && std::ranges::none_of(sources_[0], is_label) &&
        std::ranges::none_of(sources_[1], is_label))
      return;
    throw InputError(
        "{}: the column {} is the label and also makes edges from {} to {}, which gives the answer away; "
        "take "
        "that relation out of the manifest",
        table_.path(), shown(label), ends_[0].type, ends_[1].type);
  }

  TypedEdges read() {
    std::int64_t edgeless = 0;
    std::int64_t first_edgeless = 0;
    while (table_.next_row()) {
      Row& row = rows_.emplace_back(Row{.line = table_.line()});
      for (std::size_t end = 0; end < 2; ++end) {
        row.first[end] = batch_[end].cells.size();
        for (Source& source : sources_[end]) read_ids(end, source);
        row.count[end] = batch_[end].cells.size() - row.first[end];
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
    for (std::vector<Source>& end : sources_) {
      for (Source& source : end) edges_.possible_lists.push_back(std::move(source.possible_lists));
    }
    return std::move(edges_);
  }

 private:
  struct Source {
    std::vector<std::size_t> columns;
    std::optional<std::string> separator;
    PossibleLists possible_lists;

    bool may_hide_list() const { return !separator && columns.size() == 1; }
  };

  struct IdCell {
    std::size_t length = 0;
    Source* source = nullptr;
  };

  /// One end's ids in the rows that are yet to be joined.
  struct Batch {
    std::string letters;
    std::vector<IdCell> cells;
    std::vector<std::string_view> ids;
    std::vector<std::int64_t> nodes;  ///< Of one row.
  };

  struct Row {
    std::int64_t line = 0;
    std::int32_t type = 0;
    std::array<std::size_t, 2> first{}, count{};  ///< In each end's batch.
  };

  void read_ids(std::size_t end, Source& source) {
    if (table_.last_line() > table_.line()) {
      for (const std::size_t column : source.columns)
        refuse_line_break(table_, column, source.separator.value_or(""));
    }
    const std::string_view cell = id_in_row(table_, source.columns, buffer_);
    if (cell.starts_with('[')) refuse_python_list(cell, table_.place());
    if (source.separator) {
      for (const std::string_view id : list_items(cell, *source.separator)) add(end, id, source);
    } else if (!cell.empty()) {
      add(end, cell, source);
    }
  }

  void add(std::size_t end, std::string_view id, Source& source) {
    NodeNames* names = ends_[end].names;
    if (source.may_hide_list() && id.find('|') != std::string_view::npos &&
        (names == nullptr || !names->ids().find(id))) {
      refuse_id_or_list(id, '|', source.possible_lists.column, table_.place());
    }
    if (names == nullptr && !parse_integer(id)) {
      table_.refuse_cell(source.columns[0], fmt::format("the row number of a {}", ends_[end].type),
                         "to name its nodes, give the type a table with `file` and `id`");
    }
    batch_[end].letters += id;
    batch_[end].cells.push_back({id.size(), &source});
  }

  /// Checks an id only when it first comes, which costs a large table little.
  std::int32_t add_node(const EdgeEnd& end, std::string_view id, Source& source, std::int64_t line) const {
    const auto place = [&] { return fmt::format("{}:{}", table_.path(), line); };
    if (id.starts_with('#')) refuse_spreadsheet_error(id, place());
    if (source.may_hide_list() && is_python_list_of_numbers(id)) {
      throw InputError(
          "{}: {} looks like a list as Python prints it; write it like 1|2 or, if it is one id, give the "
          "relation "
          "`lists: {{{}: none}}`",
          place(), shown(id), source.possible_lists.column);
    }
    const bool possible_list =
        source.may_hide_list() && std::ranges::any_of(id, [](char c) { return c == ',' || c == ';'; });
    if (possible_list && end.names->is_closed()) {
      if (const std::optional<char> separator = separator_of_ids(id, end.names->ids()))
        refuse_id_or_list(id, *separator, source.possible_lists.column, place());
    }
    const std::int32_t node = end.names->number(id, place);
    if (possible_list) source.possible_lists.cells.push_back({node, line});
    if (may_mean_no_id(id)) {
      note(fmt::format(
          "{}: {} is read as one {}, which all such rows share; if it means none, empty these cells", place(),
          shown(id), end.type));
    }
    return node;
  }

  std::int32_t read_type() {
    if (!type_column_) return 0;
    if (table_[*type_column_].empty()) table_.refuse_cell(*type_column_, "a type of edge", "fill it in");
    const std::string_view cell = table_[*type_column_];
    if (const std::optional<std::int32_t> known = type_cells_.find(cell)) return *known;
    refuse_line_break(table_, *type_column_);
    refuse_spreadsheet_error(cell, table_.place());
    if (has_doubtful_comma(cell)) {
      throw InputError(
          "{}: the type of edge {} may be a fraction or thousands; write it with a point, or with no comma",
          table_.place(), shown(cell));
    }
    const std::int32_t type = type_cells_.add(cell);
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
      for (const IdCell& cell : batch.cells)
        batch.ids.emplace_back(std::exchange(start, start + cell.length), cell.length);
      if (ends_[end].names != nullptr) ends_[end].names->ids().prefetch(batch.ids);
    }
    for (const Row& row : rows_) join(row);
    rows_.clear();
    for (Batch& batch : batch_) {
      batch.letters.clear();
      batch.cells.clear();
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
      Batch& batch = batch_[end];
      batch.nodes.clear();
      for (std::size_t at = row.first[end]; at < row.first[end] + row.count[end]; ++at) {
        const std::string_view id = batch.ids[at];
        if (names == nullptr) {
          batch.nodes.push_back(ends_[end].node(parse_integer(id).value_or(-1), place));
        } else {
          const std::optional<std::int32_t> known = names->ids().find(id);
          batch.nodes.push_back(known ? *known : add_node(ends_[end], id, *batch.cells[at].source, row.line));
        }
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
    // Until a name comes again, each cell's name has the cell's own number.
    for (std::int32_t cell = 0; cell < type_cells_.size(); ++cell) {
      if (name_of_cell[cell] == cell) continue;
      note_merged_spellings(type_cells_[name_of_cell[cell]], type_cells_[cell], table_.path(),
                            "type of edge");
      break;
    }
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

void PossibleLists::refuse_lists() const {
  for (const auto [node, line] : cells) {
    if (const std::optional<char> separator = separator_of_ids((*ids)[node], *ids))
      refuse_id_or_list((*ids)[node], *separator, column, fmt::format("{}:{}", path, line));
  }
}

TypedEdges read_edge_table(const std::string& path, const EdgeColumns& columns,
                           const std::array<EdgeEnd, 2>& ends, const std::vector<std::string>& labels) {
  if (columns.ends[0].empty() || is_numpy_path(path)) return {read_edges(path, ends)};
  EdgeTableReader reader(path, columns, ends);
  for (const std::string& label : labels) reader.refuse_label(label);
  return reader.read();
}

}  // namespace metafuse
