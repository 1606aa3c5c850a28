#include "engine/graph/load_labels.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/error.h"
#include "engine/graph/label_grid.h"
#include "engine/io/cell_values.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/spelling.h"

namespace metafuse {
namespace {

void check_row_count(const Column& column, std::int64_t rows, const NodeCount& count) {
  if (rows == count.nodes) return;
  std::string remedy = "give one row for each node, in the same order";
  if (rows == std::int64_t{count.nodes} + 1 && !column.lines.empty()) {
    remedy += fmt::format("; if {}line {} is a header, delete it or start it with #",
                          column.values.empty() ? "" : shown(column.values[0]) + " on ", column.lines[0]);
  } else if (rows < count.nodes && column.first_gap != 0) {
    remedy += fmt::format("; blank lines and comments, such as line {}, are skipped, so write -1 for none",
                          column.first_gap);
  }
  throw InputError("{}: there are {} rows, but {} gives {} nodes; {}", column.path, rows, count.origin,
                   count.nodes, remedy);
}

/// With nothing to check the number of rows against, a header or a skipped line would shift every label.
void check_rows_are_nodes(const Column& column) {
  if (column.lines.empty()) return;
  if (column.first_gap != 0) {
    throw InputError(
        "{}:{}: this line may or may not be a node; write -1 for a node with no label, or delete the "
        "line, or give the type a `count`",
        column.path, column.first_gap);
  }
  if (column.values.empty()) return;
  const std::string& first = column.values.front();
  if (!parse_number(first) && first.find('|') == std::string::npos &&
      std::ranges::count(column.values, first) == 1) {
    throw InputError(
        "{}: {} occurs only here; if it is a header, delete it or start it with #, and if it is a "
        "label, give the type a `count`",
        column.place(0), shown(first));
  }
}

void note_merged_classes(const Column& column, const Labels& labels) {
  std::vector<std::string_view> spellings(labels.class_names.size());
  for (std::size_t row = 0; row < labels.classes.size(); ++row) {
    if (labels.classes[row] == kNoLabel) continue;
    std::string_view& first = spellings[labels.classes[row]];
    if (first.empty()) first = column.values[row];
    if (first != column.values[row])
      return note_merged_spellings(first, column.values[row], column.path, "class");
  }
}

/// Numbers the distinct whole numbers in their order.
Labels number_classes(const Column& column, const std::vector<std::optional<std::int64_t>>& keys) {
  std::map<std::int64_t, std::int32_t> classes;
  for (const std::optional<std::int64_t>& key : keys) {
    if (key) classes.try_emplace(*key);
  }
  Labels labels;
  for (auto& [key, index] : classes) {
    index = static_cast<std::int32_t>(labels.class_names.size());
    labels.class_names.push_back(std::to_string(key));
  }
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::optional<std::int64_t>& key = keys[row];
    labels.classes.push_back(key ? classes[*key] : kNoLabel);
    // A code such as 007 keeps its zeros.
    const std::string& written = column.values[row];
    if (key && written.size() > labels.class_names[labels.classes.back()].size() &&
        written.find_first_not_of("0123456789") == std::string::npos) {
      labels.class_names[labels.classes.back()] = written;
    }
  }
  note_merged_classes(column, labels);
  return labels;
}

/// Each cell is a class or, with a `separator`, a list of them.
Labels word_classes(const Column& column, std::string_view separator, LabelKind kind) {
  IdTable names;
  const SparseMatrix listed = listed_values(column, separator, names);
  Labels labels{.class_names = names.strings(), .kind = kind};
  for (std::int32_t node = 0; node < listed.rows; ++node) {
    const std::int64_t first = listed.offsets[node];
    const std::int64_t count = listed.offsets[node + 1] - first;
    if (count > 1 && kind == LabelKind::one_class) {
      throw InputError("{}: {} lists {} classes; write `task: multilabel`", column.place(node),
                       shown(column.values[node]), count);
    }
    labels.classes.push_back(count == 0 ? kNoLabel
                                        : (kind == LabelKind::one_class ? listed.indices[first] : 0));
  }
  if (kind != LabelKind::one_class) labels.values = label_table(listed, column.path);
  return labels;
}

/// Otherwise each combination of classes would be a class of its own.
void refuse_unnamed_lists(const Column& column, const Labels& labels) {
  const IdTable names(labels.class_names);
  for (const std::string& name : labels.class_names) {
    refuse_python_list(name, column.path);
    const std::size_t mark = name.find_first_of(",;");
    if (mark == std::string::npos || !names.find(trimmed(std::string_view(name).substr(0, mark)))) continue;
    throw InputError(
        "{}: {} may be one class or a list; {} for a list, or give the type {} for one class", column.path,
        shown(name),
        column.name.empty() ? "write it like a|b"
                            : fmt::format("write `lists: {{{}: \"{}\"}}`", column.name, name[mark]),
        column.name.empty() ? "`task: classification`" : fmt::format("`lists: {{{}: none}}`", column.name));
  }
}

void refuse_too_many_classes(const Column& column, const Labels& labels) {
  constexpr std::int64_t kFewestNodes = 20;
  constexpr std::int64_t kManyClasses = 30;
  const std::int64_t nodes = std::ssize(labels.classes) - std::ranges::count(labels.classes, kNoLabel);
  const std::int64_t classes = std::ssize(labels.class_names);
  if (nodes >= kFewestNodes && 2 * classes > nodes) {
    throw InputError(
        "{}: {} nodes have {} different labels; give the type `task: regression` if these are quantities, or "
        "`task: classification` if they are classes",
        column.path, nodes, classes);
  }
  if (classes > kManyClasses && parse_number(labels.class_names[0])) {
    note(
        fmt::format("{}: the labels are read as {} classes; for quantities, give the type `task: regression`",
                    column.path, classes));
  }
}

/// Empties the cells that say "no label".
void clear_unlabelled(Column& column, const std::string& unlabelled) {
  const std::optional<std::int64_t> marker = parse_integer(unlabelled);
  for (std::string& value : column.values) {
    if (value == unlabelled || lower_case(value) == "nan" || (marker && parse_integer(value) == marker))
      value.clear();
  }
}

/// Only the user knows whether -100, PyTorch's ignore_index, or NA among words is a class.
void refuse_doubtful_marker(const std::string& path, const Labels& labels) {
  const auto negative = [](const std::string& name) { return parse_integer(name).value_or(0) < 0; };
  const bool lone_negative = std::ranges::count_if(labels.class_names, negative) == 1;
  for (const std::string& name : labels.class_names) {
    if ((lone_negative && negative(name)) || (is_missing_number(name) && lower_case(name) != "none")) {
      throw InputError(
          "{}: {} may be a class or may mean no label; in the manifest, write `unlabelled: \"{}\"` if it "
          "means none, and `unlabelled: nan` if it is a class",
          path, shown(name), name);
    }
  }
}

std::vector<Part> split_of(const Column& column, const Labels& labels, const std::string& labels_path) {
  std::vector<Part> parts(column.values.size());
  for (std::size_t row = 0; row < column.values.size(); ++row) parts[row] = part_named(column, row);
  check_row_count(column, std::ssize(parts), {static_cast<std::int32_t>(labels.classes.size()), labels_path});
  std::vector<char> trained(labels.class_names.size());
  std::int64_t left_out = 0;
  for (std::size_t node = 0; node < parts.size(); ++node) {
    if (labels.classes[node] == kNoLabel) {
      left_out += parts[node] != Part::none ? 1 : 0;
    } else if (parts[node] == Part::train) {
      trained[labels.classes[node]] = 1;
    }
  }
  if (!std::ranges::contains(trained, 1))
    throw InputError("{}: no node with a label is marked train; mark some", column.path);
  if (const auto unseen = std::ranges::find(trained, 0);
      unseen != trained.end() && labels.kind == LabelKind::one_class) {
    note(fmt::format("{}: {} class(es) have no training node and cannot be learnt, such as {}", column.path,
                     std::ranges::count(trained, 0), shown(labels.class_names[unseen - trained.begin()])));
  }
  if (left_out > 0)
    note(fmt::format("{}: {} node(s) of the split have no label and are left out of it", column.path,
                     left_out));
  return parts;
}

}  // namespace

Labels labels_of_column(const Column& written, const Manifest::Nodes& nodes) {
  const auto as_numbers = [&] { return labels_of_grid(label_grid_of({written}, nodes), nodes); };
  if (nodes.task == LabelKind::numbers) return as_numbers();
  Column column = written;
  clear_unlabelled(column, nodes.unlabelled.value_or("-1"));
  const std::string separator = column.list_separator.value_or(nodes.task == LabelKind::one_class ? "" : "|");
  const auto is_list = [&](const std::string& cell) { return list_items(cell, separator).size() > 1; };
  const bool lists = nodes.task == LabelKind::several_classes || std::ranges::any_of(column.values, is_list);

  std::vector<std::optional<std::int64_t>> whole(column.values.size());
  bool has_whole = false;
  bool has_fractions = false;
  bool has_words = lists;
  for (std::size_t row = 0; row < whole.size() && !has_words; ++row) {
    if (is_missing_number(column.values[row])) continue;
    const std::optional<double> number = parse_written_number(column.values[row], column.decimal_mark);
    if (column.decimal_mark == '.') whole[row] = parse_integer(column.values[row]);
    if (number && !whole[row]) whole[row] = whole_number(*number);
    (whole[row] ? has_whole : (number ? has_fractions : has_words)) = true;
  }
  if (!has_words && has_fractions && !nodes.task) return as_numbers();
  Labels labels =
      has_whole && !has_words && !has_fractions
          ? number_classes(column, whole)
          : word_classes(column, separator,
                         nodes.task.value_or(lists ? LabelKind::several_classes : LabelKind::one_class));
  if (!column.list_separator && nodes.task != LabelKind::one_class) refuse_unnamed_lists(column, labels);
  if (!nodes.task && !lists) refuse_too_many_classes(column, labels);
  const auto is_marker = [](const std::string& cell) { return parse_integer(cell) == -1; };
  if (labels.kind == LabelKind::one_class && !nodes.unlabelled &&
      std::ranges::any_of(written.values, is_marker))
    note(column.path + ": -1 is read as no label; if -1 is a class, set `unlabelled` to another value");
  return labels;
}

void check_labels(const Labels& labels, const Manifest::Nodes& nodes, const std::string& path) {
  const auto missing = std::ranges::count(labels.classes, kNoLabel);
  if (missing == std::ssize(labels.classes)) throw InputError("{}: no node has a label; label some", path);
  if (missing > 0)
    note(fmt::format("{}: {} of {} nodes have no label", path, missing, labels.classes.size()));
  if (labels.kind != LabelKind::one_class && !nodes.task) {
    note(fmt::format("{}: the labels are read as for `task: {}`", path,
                     labels.kind == LabelKind::numbers ? "regression" : "multilabel"));
  }
  if (labels.kind == LabelKind::numbers) return;
  if (!nodes.unlabelled) refuse_doubtful_marker(path, labels);
  note_doubtful_classes(path, labels);
}

void note_doubtful_classes(const std::string& path, const Labels& labels) {
  std::vector<std::int32_t> sizes(labels.class_names.size());
  for (const std::int32_t label : labels.classes) {
    if (label != kNoLabel) ++sizes[label];
  }
  if (const auto single = std::ranges::find(sizes, 1);
      single != sizes.end() && labels.kind == LabelKind::one_class) {
    note(fmt::format("{}: {} class(es) have only one node, such as {}", path, std::ranges::count(sizes, 1),
                     shown(labels.class_names[single - sizes.begin()])));
  }
  note_near_twins(IdTable(labels.class_names), path, "classes");
}

Part part_named(const Column& column, std::size_t row) {
  const std::string name = lower_case(column.values[row]);
  if (name == "train" || name == "training") return Part::train;
  if (name == "val" || name == "valid" || name == "validation" || name == "dev") return Part::validation;
  if (name == "test" || name == "testing") return Part::test;
  if (name == "none" || name == "-1" || name.empty()) return Part::none;
  if (parse_number(name) || name == "true" || name == "false") {
    throw InputError(
        "{}: {} is not a part of a split, which is a word for each node and not a mask or a list of ids; "
        "save numpy.select([train_mask, val_mask, test_mask], ['train', 'val', 'test'], 'none')",
        column.place(row), shown(column.values[row]));
  }
  throw InputError(
      "{}: {} is not a part of a split; {}{}", column.place(row), shown(column.values[row]),
      suggestion(name, {"train", "val", "test", "none"}),
      row == 0 && column.name.empty() ? "; if it is a header, delete it or start it with #" : "");
}

Labels load_labels(const Manifest::Nodes& nodes, const std::optional<NodeCount>& count) {
  const auto check_rows = [&](const Column& column, std::int64_t rows) {
    count ? check_row_count(column, rows, *count) : check_rows_are_nodes(column);
  };
  Labels labels;
  if (std::optional<LabelGrid> grid = read_label_grid(nodes)) {
    check_rows(grid->places, grid->values.rows);
    labels = labels_of_grid(std::move(*grid), nodes);
  } else {
    const Column column = read_column(nodes.labels);
    check_rows(column, std::ssize(column.values));
    labels = labels_of_column(column, nodes);
  }
  check_labels(labels, nodes, nodes.labels);
  if (!nodes.split.empty()) labels.split = split_of(read_column(nodes.split), labels, nodes.labels);
  return labels;
}

std::int32_t count_label_rows(const Manifest::Nodes& nodes) {
  const std::optional<LabelGrid> grid = read_label_grid(nodes);
  const Column column = grid ? grid->places : read_column(nodes.labels);
  check_rows_are_nodes(column);
  return grid ? grid->values.rows : static_cast<std::int32_t>(column.values.size());
}

Labels load_labels(const Manifest::Nodes& nodes, const NodeTable& table) {
  const NodeColumns& wanted = nodes.table;
  std::vector<Column> columns;
  columns.reserve(wanted.labels.size());
  for (const std::string& name : wanted.labels) columns.push_back(table.column(name));
  Labels labels = columns.size() == 1 ? labels_of_column(columns[0], nodes)
                                      : labels_of_grid(label_grid_of(columns, nodes), nodes);
  check_labels(labels, nodes, wanted.file);
  if (!wanted.split.empty()) labels.split = split_of(table.column(wanted.split), labels, wanted.file);
  return labels;
}

}  // namespace metafuse
