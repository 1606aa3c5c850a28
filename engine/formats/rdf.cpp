#include "engine/formats/rdf.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/error.h"
#include "engine/formats/folder.h"
#include "engine/formats/label_cells.h"
#include "engine/formats/label_column.h"
#include "engine/formats/part_files.h"
#include "engine/formats/rdf_statements.h"
#include "engine/io/csv_table.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// A label table, whole, because its columns are told apart by what they hold.
struct TermTable {
  std::string path;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> columns;
  std::vector<std::int64_t> lines;

  std::string place(std::size_t row) const { return fmt::format("{}:{}", path, lines[row]); }
};

struct LabelledTerm {
  std::string term, label, place;
  std::int64_t line = 0;
  Part part = Part::none;
};

std::string_view without_brackets(std::string_view cell) {
  return cell.starts_with('<') && cell.ends_with('>') ? cell.substr(1, cell.size() - 2) : cell;
}

/// The one column of `candidates`. Throws InputError, which asks for the manifest's `key`, if there is a
/// choice.
std::size_t only_column(const TermTable& table, const std::vector<std::size_t>& candidates,
                        std::string_view what, std::string_view key) {
  if (candidates.size() == 1) return candidates[0];
  throw InputError(
      "{}: it is not clear which of the columns {} holds {}; write a manifest that names it with `{}` under "
      "`rdf`",
      table.path, listed(table.header), what, key);
}

/// The column with the most distinct terms of the graph; a column of classes may hold terms too, but few.
std::size_t node_column(const TermTable& table, const std::vector<std::size_t>& free, const IdTable& terms) {
  std::vector<std::size_t> best;
  std::int32_t most = 1;
  for (const std::size_t column : free) {
    IdTable known;
    for (const std::string& cell : table.columns[column]) {
      if (terms.find(cell)) known.add(cell);
    }
    if (known.size() > most) best.clear();
    if (known.size() >= most) best.push_back(column);
    most = std::max(most, known.size());
  }
  if (best.empty())
    throw InputError(
        "{}: no column holds nodes of the graph; write each node's IRI in full, below a header on the first "
        "line",
        table.path);
  return only_column(table, best, "the nodes", "id");
}

/// The names on the first line that is as wide as the first row with a node, which a title is not.
std::vector<std::string> header_above_nodes(const std::string& path, const IdTable& terms) {
  constexpr std::size_t kLinesSearched = 100;
  const std::string text = read_text(path);
  const auto is_term = [&](std::string_view cell) { return terms.find(without_brackets(cell)).has_value(); };
  std::vector<std::string_view> above;
  CellSplitter row;
  for (std::size_t position = 0; position < text.size() && above.size() < kLinesSearched;) {
    const std::string_view line = take_line(text, position);
    for (const char separator : {',', '\t', ';', '|'}) {
      if (row.split(line, separator) != CellSplitter::Outcome::complete || row.filled() < 2 ||
          std::ranges::none_of(row.cells(), is_term))
        continue;
      const std::size_t width = row.filled();
      for (const std::string_view earlier : above) {
        if (row.split(earlier, separator) != CellSplitter::Outcome::complete || row.filled() < width)
          continue;
        std::vector<std::string> names(row.cells().begin(), row.cells().end());
        std::erase(names, "");
        return names;
      }
      return {};
    }
    above.push_back(line);
  }
  return {};
}

/// The column called split, or else one that holds nothing but parts, among them training.
std::optional<std::size_t> split_column(const CsvTable& csv, const TermTable& table, const RdfFiles& files) {
  if (!files.split.empty()) return csv.column(files.split);
  if (const std::optional<std::size_t> named = csv.find_column("split")) return named;
  const auto is_part = [](const std::string& cell) {
    return cell.empty() || cell == "none" || part_called(cell) != Part::none;
  };
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::vector<std::string>& cells = table.columns[column];
    if ((files.label.empty() || column != csv.column(files.label)) && std::ranges::all_of(cells, is_part) &&
        std::ranges::contains(cells, Part::train, part_called))
      return column;
  }
  return std::nullopt;
}

/// Returns the header of the labels' column.
std::string read_label_table(const std::string& path, Part part, const RdfFiles& files, const IdTable& terms,
                             std::vector<LabelledTerm>& rows) {
  std::vector<std::string> needed{files.id, files.label, files.split};
  std::erase(needed, "");
  CsvTable csv(path, needed.empty() ? header_above_nodes(path, terms) : needed);
  TermTable table{.path = path,
                  .header = csv.header(),
                  .columns = std::vector<std::vector<std::string>>(csv.header().size())};
  for (const std::string& name : table.header) {
    if (terms.find(without_brackets(name)))
      throw InputError(
          "{}: the first line holds the node {}, so it is no header; add one that names the columns", path,
          shown(name));
  }
  while (csv.next_row()) {
    for (std::size_t column = 0; column < table.header.size(); ++column)
      table.columns[column].emplace_back(without_brackets(csv[column]));
    table.lines.push_back(csv.line());
  }
  if (table.lines.empty())
    throw InputError("{}: there are no rows below the header; add some, or move the file away", path);

  const std::optional<std::size_t> split = split_column(csv, table, files);
  std::vector<std::size_t> free;
  std::vector<std::size_t> labels;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    const std::string name = lower_case(table.header[column]);
    if (column == split) continue;
    const bool is_label = files.label.empty() ? name.starts_with("label") || name == "class"
                                              : column == csv.column(files.label);
    (is_label ? labels : free).push_back(column);
  }
  const std::size_t node = files.id.empty() ? node_column(table, free, terms) : csv.column(files.id);
  // The benchmarks' tables number their rows in a column called id.
  std::erase_if(
      free, [&](std::size_t column) { return column == node || lower_case(table.header[column]) == "id"; });
  const std::size_t label = only_column(table, labels.empty() ? free : labels, "the labels", "label");
  std::vector<std::string> unread;
  for (const std::size_t column : free) {
    if (column != label && !table.header[column].empty()) unread.push_back(shown(table.header[column]));
  }
  if (!unread.empty()) note(fmt::format("{}: the column(s) {} are not read", path, listed(unread)));

  Column parts;
  if (split)
    parts = {
        .path = path, .values = table.columns[*split], .lines = table.lines, .name = table.header[*split]};
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const std::string& term = table.columns[node][row];
    if (!terms.find(term))
      throw InputError("{}: {} is not in the graph; write its IRI in full, or delete the row{}",
                       table.place(row), shown(term),
                       row == 0 ? "; if it is the header, delete the title above it" : "");
    rows.push_back({term, table.columns[label][row], table.place(row), table.lines[row],
                    split ? part_in_file(parts, row, part) : part});
  }
  return table.header[label];
}

/// Gives each node the labels of its rows. Rows of different classes give it several.
Labels labels_by_node(const NodeType& type, const std::vector<LabelledTerm>& rows, const Labels& of_rows,
                      const Manifest::Nodes& keys) {
  const IdTable ids(type.ids);
  Labels labels{.class_names = of_rows.class_names,
                .classes = std::vector<std::int32_t>(type.count, kNoLabel),
                .kind = of_rows.kind};
  std::vector<std::pair<std::int32_t, std::int32_t>> labelled;  // Rows, and their nodes.
  for (std::int32_t row = 0; row < std::ssize(rows); ++row) {
    const std::int32_t node = ids.find(rows[row].term).value_or(0);
    if (rows[row].part != Part::none) put_in_part(labels.split, type, node, rows[row].part, rows[row].place);
    if (of_rows.classes[row] == kNoLabel) continue;
    labelled.emplace_back(row, node);
    const std::int32_t earlier = std::exchange(labels.classes[node], of_rows.classes[row]);
    if (earlier == kNoLabel || earlier == labels.classes[node]) continue;
    if (keys.task == LabelKind::one_class)
      throw InputError("{}: {} already has another class; delete one row", rows[row].place,
                       shown(rows[row].term));
    labels.kind = LabelKind::several_classes;
  }
  if (labels.kind == LabelKind::one_class) return labels;
  if (labels.kind != of_rows.kind)
    note("some nodes have rows with different labels, so a node may have several classes");

  const auto width = static_cast<std::int32_t>(labels.class_names.size());
  check_fits_memory(4.0 * type.count * width, fmt::format("{} classes for {} nodes", width, type.count));
  labels.values = {type.count, width, std::vector<float>(std::int64_t{type.count} * width)};
  std::ranges::fill(labels.classes, kNoLabel);
  for (const auto& [row, node] : labelled) {
    const auto values = labels.values.values.begin() + std::int64_t{node} * width;
    const bool again = std::exchange(labels.classes[node], 0) == 0;
    if (of_rows.kind == LabelKind::one_class) {
      values[of_rows.classes[row]] = 1;
      continue;
    }
    if (again && labels.kind == LabelKind::numbers && values[0] != of_rows.values.row(row)[0])
      throw InputError("{}: {} already has another value; delete one row", rows[row].place,
                       shown(rows[row].term));
    for (std::int32_t column = 0; column < width; ++column) {
      if (const float value = of_rows.values.row(row)[column]; value != 0) values[column] = value;
    }
  }
  return labels;
}

/// `cells` has the path and the name, for messages.
Labels labels_of_terms(const NodeType& type, const std::vector<LabelledTerm>& rows, Column cells,
                       const Manifest::Nodes& keys) {
  DecimalCommas commas;
  for (const LabelledTerm& row : rows) {
    cells.values.push_back(row.label);
    cells.lines.push_back(row.line);
    commas.see(row.label);
  }
  if (!keys.table.decimal_mark) commas.check(cells.path, cells.name, "rdf");
  return labels_by_node(type, rows, checked_labels(std::move(cells), keys), keys);
}

}  // namespace

bool is_rdf_name(std::string_view name) {
  const std::string plain = plain_name(name);
  return plain.ends_with(".nt") || plain.ends_with(".ttl") || plain.ends_with(".n3");
}

RdfFiles find_rdf_files(const std::string& folder) {
  std::vector<std::string> graphs = names_in(folder);
  std::erase_if(graphs, [](const std::string& name) { return !is_rdf_name(name); });
  // The benchmarks come with the whole graph beside one without the predicates that give the labels away.
  const auto stripped = [](const std::string& name) {
    return plain_name(name).find("_stripped.") != std::string::npos;
  };
  if (std::ranges::any_of(graphs, stripped)) std::erase_if(graphs, std::not_fn(stripped));
  if (graphs.empty()) return {};
  if (graphs.size() > 1 && graphs != std::vector{graphs[0], graphs[0] + ".gz"}) {
    throw InputError(
        "{}: there are several RDF files ({}); write a graph.yaml that lists those to read as `files` under "
        "`rdf`",
        folder, listed(graphs));
  }
  const auto table = [&](Part part) { return find_part_file(folder, part, {".tsv", ".csv"}); };
  RdfFiles files{.graphs = {path_in(folder, graphs[0])},
                 .train = table(Part::train),
                 .validation = table(Part::validation),
                 .test = table(Part::test)};
  if (files.train.empty())
    files.labels =
        find_in(folder, {"completeDataset.tsv", "completeDataset.csv", "labels.tsv", "labels.csv"});
  return files;
}

Graph read_rdf(const RdfFiles& files, Manifest::Nodes keys, const std::vector<std::string>& drop) {
  NamedFacts facts{.file = files.graphs.front()};
  for (std::size_t index = 0; index < files.graphs.size(); ++index)
    read_rdf_statements(files.graphs[index],
                        files.graphs.size() == 1 ? "" : fmt::format("file{}_", index + 1), facts);

  if (files.train.empty() && !(files.validation + files.test).empty())
    throw InputError("{}: there is no table of training labels to go with this one; add it",
                     files.test.empty() ? files.validation : files.test);
  const Part training = (files.validation + files.test).empty() ? Part::none : Part::train;
  std::vector<LabelledTerm> rows;
  Column cells;
  for (const auto& [path, part] : {std::pair{files.labels, Part::none},
                                   {files.train, training},
                                   {files.validation, Part::validation},
                                   {files.test, Part::test}}) {
    if (path.empty()) continue;
    cells.name = read_label_table(path, part, files, facts.entities, rows);
    cells.path += (cells.path.empty() ? "" : " or ") + path;
  }
  for (const LabelledTerm& row : rows) facts.labelled.push_back(facts.entities.add(row.term));

  Graph graph = knowledge_graph(std::move(facts), drop);
  NodeType& type = graph.node_types[0];
  if (files.numbers) keys.task = LabelKind::numbers;
  if (!rows.empty()) type.labels = labels_of_terms(type, rows, std::move(cells), keys);
  return graph;
}

}  // namespace metafuse
