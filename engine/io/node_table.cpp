#include "engine/io/node_table.h"

#include "engine/error.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

std::vector<std::string> value_columns(const NodeColumns& wanted) {
  std::vector<std::string> names = wanted.labels;
  for (const FeatureColumn& feature : wanted.features) names.push_back(feature.name);
  if (!wanted.split.empty()) names.push_back(wanted.split);
  return names;
}

/// What the numbers of a table show of its decimal mark. Each string is a cell's place and text.
class DecimalEvidence {
 public:
  void add(std::string_view cell, const std::string& path, std::int64_t line) {
    if (cell.find_first_of(".,") == std::string_view::npos) return;
    const bool with_point = parse_written_number(cell, '.').has_value();
    const bool with_comma = parse_written_number(cell, ',').has_value();
    if (!with_point && !with_comma) return;
    std::string& open = cell.find(',') == std::string_view::npos ? open_point_ : open_comma_;
    std::string& first = with_point && with_comma ? open : (with_point ? point_ : comma_);
    if (first.empty()) first = fmt::format("{}:{}: {}", path, line, shown(cell));
  }

  std::optional<char> mark(char separator) const {
    if (!point_.empty() && !comma_.empty()) {
      throw InputError("{} needs a decimal comma, but {} a decimal point; write all numbers one way", comma_,
                       point_);
    }
    if (!point_.empty() || !comma_.empty()) return point_.empty() ? ',' : '.';
    // Spreadsheets part cells with semicolons where the point parts thousands.
    if (open_comma_.empty() && (open_point_.empty() || separator != ';')) return std::nullopt;
    throw InputError(
        "{} may be a fraction or thousands; give the node type its decimal mark, as `decimal: \",\"` or "
        "`decimal: \".\"`",
        open_comma_.empty() ? open_point_ : open_comma_);
  }

 private:
  std::string point_, comma_, open_point_, open_comma_;
};

}  // namespace

NodeTable::NodeTable(const Manifest::Nodes& nodes, NodeNames& names) : nodes_(nodes), wanted_(nodes.table) {
  std::vector<std::string> needed = value_columns(wanted_);
  needed.insert(needed.begin(), wanted_.id.begin(), wanted_.id.end());
  CsvTable table(wanted_.file, needed);
  find_columns(table);
  read_rows(table, names);
  decimal_mark_ = wanted_.decimal_mark ? wanted_.decimal_mark : find_decimal_mark(table.separator());
}

void NodeTable::find_columns(const CsvTable& table) {
  for (const std::string& name : value_columns(wanted_)) cells_[name].column = table.column(name);
  for (const std::string& label : wanted_.labels) {
    for (const FeatureColumn& feature : wanted_.features) {
      if (cells_[label].column != cells_[feature.name].column) continue;
      throw InputError(
          "{}: the column {} is both the label and a feature, which gives the answer away; take it out of "
          "`{}`",
          wanted_.file, shown(label), kFeatureKindNames[static_cast<int>(feature.kind)]);
    }
  }
}

void NodeTable::read_rows(CsvTable& table, NodeNames& names) {
  std::vector<std::size_t> id_columns;
  for (const std::string& name : wanted_.id) id_columns.push_back(table.column(name));
  std::string buffer;
  std::string example;
  std::int64_t differing = 0;
  for (; table.next_row(); ++row_count_) {
    check_names(table, id_columns);
    const std::string_view id = id_in_row(table, id_columns, buffer);
    if (id.empty()) table.refuse_cell(id_columns[0], "an id", "fill it in, or delete the row");
    const std::int32_t node = names.number(id, [&] { return table.place(); });
    if (node < std::ssize(lines_)) {
      const bool differs = differs_from(table, node, id);
      differing += differs ? 1 : 0;
      if (example.empty() || (differs && differing == 1))
        example = fmt::format("{} on lines {} and {}", shown(id), lines_[node], table.line());
      continue;
    }
    lines_.push_back(table.line());
    rows_.push_back(row_count_);
    for (auto& [name, cells] : cells_) {
      cells.letters += table[cells.column];
      cells.starts.push_back(cells.letters.size());
    }
  }
  if (row_count_ == 0)
    throw InputError("{}: there are no rows below the header; give one for each node", wanted_.file);
  if (example.empty()) return;
  note(fmt::format("{}: {} row(s) repeat an id and make no new {}; {}, such as {}", wanted_.file,
                   row_count_ - std::ssize(lines_), nodes_.type,
                   differing == 0 ? "they agree in the columns that are used"
                                  : fmt::format("{} of them differ from the first, which is kept", differing),
                   example));
}

void NodeTable::check_names(const CsvTable& table, const std::vector<std::size_t>& id_columns) const {
  for (const std::size_t column : id_columns) {
    refuse_line_break(table, column);
    if (table[column].starts_with('#')) refuse_spreadsheet_error(table[column], table.place());
  }
  for (const std::string& label : wanted_.labels) {
    const std::size_t column = cells_.at(label).column;
    const auto list = wanted_.lists.find(label);
    refuse_line_break(table, column, list == wanted_.lists.end() ? std::string_view() : list->second);
    if (table[column].starts_with('#') && nodes_.unlabelled != table[column])
      refuse_spreadsheet_error(table[column], table.place());
  }
  if (!wanted_.split.empty()) refuse_line_break(table, cells_.at(wanted_.split).column);
}

bool NodeTable::differs_from(const CsvTable& table, std::int32_t first, std::string_view id) const {
  for (const auto& [name, cells] : cells_) {
    if (cells[first] == table[cells.column]) continue;
    if (wanted_.keep_first) return true;
    throw InputError(
        "{}: the id {} is on line {} too, where {} is {} and not {}; if these are two nodes, tell them apart "
        "with another "
        "column, as in `id: [{}, ...]`, and if they are one, delete a row or give the type `repeated_ids: "
        "keep_first`",
        table.place(), shown(id), lines_[first], name, shown(cells[first]), shown(table[cells.column]),
        listed(wanted_.id));
  }
  return false;
}

std::optional<char> NodeTable::find_decimal_mark(char separator) const {
  DecimalEvidence evidence;
  const auto add_column = [&](const std::string& name, bool only_doubtful) {
    const auto list = wanted_.lists.find(name);
    const Cells& cells = cells_.at(name);
    for (std::size_t row = 0; row < lines_.size(); ++row) {
      for (const std::string_view item :
           list_items(cells[row], list == wanted_.lists.end() ? "" : list->second)) {
        if (!only_doubtful || has_doubtful_comma(item)) evidence.add(item, wanted_.file, lines_[row]);
      }
    }
  };
  for (const FeatureColumn& feature : wanted_.features) {
    if (feature.kind == FeatureKind::numeric) add_column(feature.name, false);
  }
  if (nodes_.task != LabelKind::several_classes) {
    for (const std::string& label : wanted_.labels) add_column(label, nodes_.task == LabelKind::one_class);
  }
  return evidence.mark(separator);
}

void NodeTable::renumber(const std::vector<std::int32_t>& renumbered) {
  kept_row_.resize(renumbered.size());
  for (std::int32_t old = 0; old < std::ssize(renumbered); ++old) kept_row_[renumbered[old]] = old;
}

Column NodeTable::column(const std::string& name) const {
  Column column{.path = wanted_.file, .name = name, .decimal_mark = decimal_mark_.value_or('.')};
  if (const auto list = wanted_.lists.find(name); list != wanted_.lists.end())
    column.list_separator = list->second;
  const Cells& cells = cells_.at(name);
  for (const std::int32_t row : kept_row_) {
    column.values.emplace_back(row < std::ssize(lines_) ? cells[row] : "");
    column.lines.push_back(row < std::ssize(lines_) ? lines_[row] : 0);
  }
  return column;
}

std::vector<std::int64_t> NodeTable::rows() const {
  std::vector<std::int64_t> rows;
  rows.reserve(kept_row_.size());
  for (const std::int32_t row : kept_row_) rows.push_back(row < std::ssize(rows_) ? rows_[row] : -1);
  return rows;
}

}  // namespace metafuse
