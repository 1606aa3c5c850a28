#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "engine/error.h"
#include "engine/formats/dgl_meta.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/label_column.h"
#include "engine/formats/number_rows.h"
#include "engine/formats/typed_folders.h"
#include "engine/graph/label_grid.h"
#include "engine/graph/load_labels.h"
#include "engine/io/cell_values.h"
#include "engine/io/csv_table.h"
#include "engine/io/file.h"
#include "engine/io/id_table.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// One of the folder's tables, which knows the columns that have been given a meaning.
class DglTable : public CsvTable {
 public:
  DglTable(const std::string& file, const std::vector<std::string>& ids, const std::string& graph_column)
      : CsvTable(file, ids),
        used_(header().size()),
        graph_(take({graph_column})),
        masks_{take({"train_mask"}), take({"val_mask", "valid_mask", "validation_mask"}),
               take({"test_mask"})} {}

  /// The first of these columns that there is.
  std::optional<std::size_t> take(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (const std::optional<std::size_t> found = find_column(name); found && used_[*found] == 0)
        return take(*found);
    }
    return std::nullopt;
  }

  std::size_t take(std::size_t column) {
    used_[column] = 1;
    return column;
  }

  /// Only those named as features: any other field might give the labels away.
  std::vector<std::size_t> take_features() {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < used_.size(); ++column) {
      const std::string name = lower_case(header()[column]);
      if (used_[column] == 0 && (name.starts_with("feat") || name == "x" || name == "h" || name == "attr"))
        columns.push_back(take(column));
    }
    return columns;
  }

  void use_decimal_comma() { decimal_comma_ = true; }

  bool has_graphs() const { return graph_.has_value(); }
  bool has_masks() const { return masks_[0] || masks_[1] || masks_[2]; }

  /// With `by_graph`, an id such as 7 in graph 2 is 2:7.
  std::string id(std::size_t column, bool by_graph) const {
    const std::string_view own = (*this)[column];
    if (own.empty()) refuse_cell(column, "an id", "fill it in");
    const std::string_view graph = graph_ ? (*this)[*graph_] : "0";
    if (!by_graph && graph != "0")
      refuse_cell(graph_.value_or(0), "a graph that the nodes' files name", "give them this column too");
    return by_graph ? fmt::format("{}:{}", graph, own) : std::string(own);
  }

  /// A row in several masks counts in the one that training sees least of.
  Part part() {
    Part last = Part::none;
    bool overlaps = false;
    for (std::size_t mask = 0; mask < masks_.size(); ++mask) {
      const std::optional<std::size_t> column = masks_[mask];
      if (!column || !is_set(*column)) continue;
      overlaps = last != Part::none;
      last = static_cast<Part>(mask + 1);
    }
    overlaps_ += overlaps ? 1 : 0;
    return last;
  }

  /// Appends a cell's number or vector, and returns whether it is one.
  template <class Number>
  bool append_vector(std::string_view cell, Gaps gaps, std::vector<Number>& numbers) {
    if (const std::optional<double> number =
            decimal_comma_ ? parse_written_number(cell, ',') : std::nullopt) {
      numbers.push_back(static_cast<Number>(*number));
      return fits_float(*number);
    }
    if ((cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')')))
      cell = cell.substr(1, cell.size() - 2);
    split_fields(cell, cell.find(',') == std::string_view::npos ? ' ' : ',', fields_);
    return !fields_.empty() && append_numbers(fields_, gaps, numbers) == nullptr;
  }

  void note_what_was_passed_over(std::string_view remedy) const {
    std::vector<std::string> unused;
    for (std::size_t column = 0; column < used_.size(); ++column) {
      // pandas writes its index under an empty header, and calls that Unnamed when it reads it back.
      const std::string& name = header()[column];
      if (used_[column] == 0 && !name.empty() && name.find("Unnamed") == std::string::npos)
        unused.push_back(shown(name));
    }
    if (!unused.empty())
      note(fmt::format("{}: the column(s) {} are not read{}", path(), listed(unused), remedy));
    if (overlaps_ > 0)
      note(
          fmt::format("{}: {} row(s) are in several masks, and count only in the last of train, val and test",
                      path(), overlaps_));
  }

 private:
  bool is_set(std::size_t column) const {
    const std::string cell = lower_case((*this)[column]);
    if (cell == "true" || parse_integer(cell) == 1) return true;
    if (!cell.empty() && cell != "false" && parse_integer(cell) != 0) refuse_cell(column, "True or False");
    return false;
  }

  std::vector<char> used_;
  std::optional<std::size_t> graph_;
  std::array<std::optional<std::size_t>, 3> masks_;
  std::vector<std::string_view> fields_;
  std::int64_t overlaps_ = 0;
  bool decimal_comma_ = false;
};

/// Moves each row of `values` to its new number.
template <class Value>
std::vector<Value> rows_renumbered(const std::vector<Value>& values,
                                   const std::vector<std::int32_t>& numbers) {
  std::vector<Value> moved(values.size());
  const std::size_t width = values.size() / numbers.size();
  for (std::size_t row = 0; row < numbers.size(); ++row)
    std::copy_n(values.begin() + row * width, width, moved.begin() + numbers[row] * width);
  return moved;
}

/// Vectors are read as several columns of a table would be, and anything else as one.
std::optional<Labels> labels_in_cells(DglTable& table, Column cells, const Manifest::Nodes& keys) {
  if (std::ranges::all_of(cells.values, is_missing_number)) return std::nullopt;
  std::vector<double> row;
  std::size_t width = 1;
  const bool numbers = std::ranges::all_of(cells.values, [&](const std::string& cell) {
    row.clear();
    const bool read = cell.empty() || table.append_vector(cell, Gaps::allowed, row);
    width = std::max(width, row.size());
    return read;
  });
  if (!numbers || width == 1) {
    for (std::string& cell : cells.values) {
      if (numbers && cell.find_first_of("[(") == 0)
        cell = trimmed(std::string_view(cell).substr(1, cell.size() - 2));
    }
    return checked_labels(std::move(cells), keys);
  }
  check_fits_memory(8.0 * static_cast<double>(width) * static_cast<double>(cells.values.size()), cells.path);
  LabelGrid grid{
      .places = {.path = cells.path, .lines = cells.lines},
      .values = {static_cast<std::int32_t>(cells.values.size()), static_cast<std::int32_t>(width)}};
  std::vector<float>& values = grid.values.values;
  for (std::size_t node = 0; node < cells.values.size(); ++node) {
    const std::string& cell = cells.values[node];
    if (is_missing_number(cell) || !table.append_vector(cell, Gaps::allowed, values))
      values.resize(values.size() + width, NAN);
    if (values.size() != (node + 1) * width) {
      throw InputError(
          "{}: this label is {}, but another has {} number(s); give every label as many, with 0 or 1 for "
          "each class",
          cells.place(node), shown(cell), width);
    }
  }
  for (std::size_t column = 0; column < width; ++column) grid.names.push_back(std::to_string(column));
  Labels labels = labels_of_grid(std::move(grid), keys);
  check_labels(labels, keys, cells.path);
  if (labels.kind == LabelKind::numbers) {
    for (std::string& name : labels.class_names) name.insert(0, "label_");
  }
  return labels;
}

NodeType read_dgl_nodes(DglTable& table, const DglMeta::Nodes& entry, Manifest::Nodes keys, bool by_graph,
                        IdTable& ids) {
  keys.table.file = table.path();
  if (keys.table.decimal_mark == ',') table.use_decimal_comma();
  // Between commas, "0,5" is how DGL itself writes a vector.
  const bool doubts_commas = table.separator() != ',' && !keys.table.decimal_mark;
  std::vector<DecimalCommas> commas(table.header().size());
  const auto check_commas = [&](std::size_t column) {
    commas[column].check(table.path(), table.header()[column], "dgl");
  };
  const std::size_t id = table.take(table.column(entry.id));
  const std::optional<std::size_t> label = table.take({"label", "labels", "y"});
  const std::vector<std::size_t> feature_columns = table.take_features();
  std::vector<std::size_t> widths(feature_columns.size());
  std::vector<float> features;
  std::vector<std::string> labels;
  std::vector<std::int64_t> lines;
  std::vector<Part> parts;
  for (std::int32_t row = 0; table.next_row(); ++row) {
    if (ids.add(table.id(id, by_graph)) != row) table.refuse_cell(id, "a new id", "list each node once");
    for (std::size_t index = 0; index < feature_columns.size(); ++index) {
      const std::size_t column = feature_columns[index];
      const std::size_t before = features.size();
      if (doubts_commas) commas[column].see(table[column]);
      if (!table.append_vector(table[column], Gaps::refused, features))
        table.refuse_cell(column, "a finite number or a vector of them", "write a vector as \"0.5, 1, 2\"");
      if (row == 0) widths[index] = features.size() - before;
      if (features.size() - before != widths[index]) {
        check_commas(column);
        table.refuse_cell(column, fmt::format("{} number(s), as in the first row", widths[index]));
      }
    }
    if (label) labels.emplace_back(table[*label]);
    if (label && doubts_commas) commas[*label].see(labels.back());
    lines.push_back(table.line());
    parts.push_back(table.part());
  }
  for (std::size_t column = 0; column < commas.size(); ++column) check_commas(column);
  if (ids.size() == 0) throw InputError("{}: there are no nodes below the header; add some", table.path());
  table.note_what_was_passed_over("; a column of features has a name that starts with feat");

  const std::vector<std::int32_t> numbers = ids.sort();
  NodeType type{.name = entry.type,
                .count = ids.size(),
                .ids = ids.strings(),
                .features = features_of(ids.size(), rows_renumbered(features, numbers)),
                .count_origin = table.path()};
  type.labels = labels_in_cells(table,
                                {.path = table.path(),
                                 .values = rows_renumbered(labels, numbers),
                                 .lines = rows_renumbered(lines, numbers),
                                 .name = "label"},
                                keys);
  if (type.labels && table.has_masks()) type.labels->split = rows_renumbered(parts, numbers);
  return type;
}

Relation read_dgl_edges(const DglMeta& meta, const DglMeta::Edges& entry, bool by_graph,
                        const std::vector<IdTable>& ids) {
  DglTable table(entry.file, {entry.source, entry.target}, entry.graph);
  const std::size_t source = table.take(table.column(entry.source));
  const std::size_t target = table.take(table.column(entry.target));
  const auto node = [&](std::size_t column, std::int32_t type) {
    const std::optional<std::int32_t> found = ids[type].find(table.id(column, by_graph));
    if (!found)
      table.refuse_cell(column, "an id in " + meta.nodes[type].file,
                        "add the node, or write its id exactly as there");
    return *found;
  };
  Relation relation{.name = entry.name, .from = entry.from, .to = entry.to, .file = entry.file};
  HeldOutLinks held_out;
  while (table.next_row()) {
    relation.from_nodes.push_back(node(source, entry.from));
    relation.to_nodes.push_back(node(target, entry.to));
    if (const Part part = table.part(); part == Part::validation || part == Part::test) {
      Pairs& pairs = part == Part::test ? held_out.test : held_out.validation;
      pairs.from.push_back(relation.from_nodes.back());
      pairs.to.push_back(relation.to_nodes.back());
    }
  }
  table.note_what_was_passed_over("");
  if (held_out.validation.size() + held_out.test.size() > 0) relation.held_out = std::move(held_out);
  return relation;
}

}  // namespace

Graph read_dgl(const std::string& folder, const Manifest::Nodes& keys) {
  const DglMeta meta = read_dgl_meta(folder);
  std::deque<DglTable> tables;
  for (const DglMeta::Nodes& entry : meta.nodes)
    tables.emplace_back(entry.file, std::vector{entry.id}, entry.graph);
  const bool by_graph = std::ranges::any_of(tables, &DglTable::has_graphs);
  if (by_graph)
    note(folder +
         ": the graphs are read side by side as one, and a node's id is its graph's, a colon and its own");
  if (!meta.graph_file.empty())
    note(meta.graph_file + " is not read; train_graphclf takes whole graphs as a TU folder");

  Graph graph;
  std::vector<IdTable> ids(meta.nodes.size());
  for (std::size_t type = 0; type < ids.size(); ++type, tables.pop_front())
    graph.node_types.push_back(read_dgl_nodes(tables.front(), meta.nodes[type], keys, by_graph, ids[type]));
  for (const DglMeta::Edges& entry : meta.edges)
    graph.relations.push_back(read_dgl_edges(meta, entry, by_graph, ids));
  return graph;
}

}  // namespace metafuse
