#include "engine/formats/rdf.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "engine/error.h"
#include "engine/formats/folder.h"
#include "engine/formats/label_cells.h"
#include "engine/formats/rdf_statements.h"
#include "engine/graph/load_labels.h"
#include "engine/io/csv_table.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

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

/// Returns the header of the labels' column.
std::string read_label_table(const std::string& path, Part part, const RdfFiles& files, const IdTable& terms,
                             std::vector<LabelledTerm>& rows) {
  std::vector<std::string> needed{files.id, files.label, files.split};
  std::erase(needed, "");
  CsvTable csv(path, needed);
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

  std::optional<std::size_t> split;
  if (part == Part::none) split = files.split.empty() ? csv.find_column("split") : csv.column(files.split);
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

  Column parts;
  if (split)
    parts = {
        .path = path, .values = table.columns[*split], .lines = table.lines, .name = table.header[*split]};
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const std::string& term = table.columns[node][row];
    if (!terms.find(term))
      throw InputError("{}: {} is not in the graph; write its IRI in full, or delete the row",
                       table.place(row), shown(term));
    rows.push_back(
        {term, table.columns[label][row], table.place(row), split ? part_named(parts, row) : part});
  }
  return table.header[label];
}

Labels labels_of_terms(const NodeType& type, const std::vector<LabelledTerm>& rows, const std::string& name,
                       bool quantities) {
  const IdTable ids(type.ids);
  std::vector<NamedClass> classes;
  std::vector<Part> split;
  bool numeric = true;
  bool fractions = false;
  for (const LabelledTerm& row : rows) {
    const std::int32_t node = ids.find(row.term).value_or(0);
    if (row.part != Part::none) put_in_part(split, type, node, row.part, row.place);
    const std::optional<double> number = parse_number(row.label);
    if (row.label.empty() || (number && std::isnan(*number))) continue;
    if (quantities && !number)
      throw InputError("{}: {} is not a number; correct it, or leave the cell empty", row.place,
                       shown(row.label));
    numeric = numeric && number;
    fractions = fractions || (number && !whole_number(*number));
    classes.push_back({node, row.label});
  }
  if (classes.empty())
    throw InputError("{}: no node has a value of {}; label some", rows.front().place, shown(name));
  Labels labels;
  if (quantities || (numeric && fractions)) {
    std::vector<double> values(type.count, NAN);
    for (const NamedClass& row : classes) {
      const double value = parse_number(row.name).value_or(0);
      if (const double earlier = std::exchange(values[row.node], value);
          !std::isnan(earlier) && earlier != value)
        throw InputError("{} has two values of {}, {} and {}; delete one row", shown(type.id(row.node)), name,
                         earlier, value);
    }
    labels = numeric_labels(type.count, values, name, NumberLabels::quantities);
  } else {
    labels = class_labels(type.count, std::move(classes));
    if (labels.kind == LabelKind::several_classes)
      note(fmt::format("some nodes have rows with different values of {}, so a node may have several classes",
                       name));
  }
  if (labels.kind != LabelKind::numbers) note_doubtful_classes(name, labels);
  labels.split = std::move(split);
  return labels;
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
  const auto table = [&](std::initializer_list<std::string> stems) {
    std::vector<std::string> names;
    for (const std::string& stem : stems) names.insert(names.end(), {stem + ".tsv", stem + ".csv"});
    return find_in(folder, names);
  };
  RdfFiles files{.graphs = {path_in(folder, graphs[0])},
                 .train = table({"trainingSet", "train", "training"}),
                 .validation = table({"validationSet", "validSet", "validation", "valid", "val"}),
                 .test = table({"testSet", "test"})};
  if (files.train.empty()) files.labels = table({"completeDataset", "labels"});
  return files;
}

Graph read_rdf(const RdfFiles& files, const std::vector<std::string>& drop) {
  NamedFacts facts{.file = files.graphs.front()};
  for (std::size_t index = 0; index < files.graphs.size(); ++index)
    read_rdf_statements(files.graphs[index],
                        files.graphs.size() == 1 ? "" : fmt::format("file{}_", index + 1), facts);

  if (files.train.empty() && !(files.validation + files.test).empty())
    throw InputError("{}: there is no table of training labels to go with this one; add it",
                     files.test.empty() ? files.validation : files.test);
  const Part training = (files.validation + files.test).empty() ? Part::none : Part::train;
  std::vector<LabelledTerm> rows;
  std::string label_name;
  for (const auto& [path, part] : {std::pair{files.labels, Part::none},
                                   {files.train, training},
                                   {files.validation, Part::validation},
                                   {files.test, Part::test}}) {
    if (!path.empty()) label_name = read_label_table(path, part, files, facts.entities, rows);
  }
  for (const LabelledTerm& row : rows) facts.labelled.push_back(facts.entities.add(row.term));

  Graph graph = knowledge_graph(std::move(facts), drop);
  NodeType& type = graph.node_types[0];
  if (!rows.empty()) type.labels = labels_of_terms(type, rows, label_name, files.numbers);
  return graph;
}

}  // namespace metafuse
