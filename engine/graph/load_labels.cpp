#include "engine/graph/load_labels.h"

#include <algorithm>
#include <array>
#include <map>

#include "engine/error.h"
#include "engine/io/column_file.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

void check_row_count(const Column& column, const NodeCount& count) {
  const std::int64_t rows = std::ssize(column.values);
  if (rows == count.nodes) return;
  std::string remedy = "give one row for each node, in the same order";
  if (rows == std::int64_t{count.nodes} + 1 && !column.lines.empty()) {
    remedy += fmt::format("; if {} on line {} is a header, delete it or start it with #",
                          shown(column.values[0]), column.lines[0]);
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
  const std::string& first = column.values.front();
  if (!parse_number(first) && std::ranges::count(column.values, first) == 1) {
    throw InputError(
        "{}: {} occurs only here; if it is a header, delete it or start it with #, and if it is a "
        "label, give the type a `count`",
        column.place(0), shown(first));
  }
}

/// How R, pandas and SQL write a missing value. Among words these are names like any other.
bool is_missing_number(const std::string& value) {
  constexpr std::array<std::string_view, 5> kSpellings{"na", "n/a", "<na>", "null", "none"};
  return std::ranges::count(kSpellings, lower_case(value)) > 0;
}

/// Numbers the distinct keys in their order.
template <class Key>
Labels number_classes(const Column& column, const std::vector<std::optional<Key>>& keys) {
  std::map<Key, std::int32_t> classes;
  for (const std::optional<Key>& key : keys) {
    if (key) classes.try_emplace(*key);
  }
  Labels labels;
  for (auto& [key, index] : classes) {
    index = static_cast<std::int32_t>(labels.class_names.size());
    labels.class_names.push_back(fmt::format("{}", key));
  }
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::optional<Key>& key = keys[row];
    labels.classes.push_back(key ? classes[*key] : kNoLabel);
    // A code such as 007 keeps its zeros.
    const std::string& written = column.values[row];
    if (key && written.size() > labels.class_names[labels.classes.back()].size() &&
        written.find_first_not_of("0123456789") == std::string::npos) {
      labels.class_names[labels.classes.back()] = written;
    }
  }
  return labels;
}

Labels classes_of(const Column& column, const std::string& unlabelled) {
  const std::optional<std::int64_t> marker = parse_integer(unlabelled);
  std::vector<std::optional<std::string_view>> words;
  bool has_numbers = false;
  bool has_words = false;
  for (const std::string& value : column.values) {
    const bool none = value.empty() || value == unlabelled || lower_case(value) == "nan" ||
                      (marker && parse_integer(value) == marker);
    words.push_back(none ? std::nullopt : std::optional<std::string_view>(value));
    if (!none && !is_missing_number(value)) (parse_number(value) ? has_numbers : has_words) = true;
  }
  if (has_words || !has_numbers) return number_classes(column, words);

  std::vector<std::optional<std::int64_t>> numbers(words.size());
  for (std::size_t row = 0; row < words.size(); ++row) {
    if (!words[row] || is_missing_number(column.values[row])) continue;
    numbers[row] = parse_integer(column.values[row]);
    if (!numbers[row]) {
      throw InputError("{}: {} is not a class; write classes as whole numbers or words", column.place(row),
                       shown(column.values[row]));
    }
  }
  return number_classes(column, numbers);
}

/// A slip of the keyboard makes a class of its own.
void note_doubtful_classes(const std::string& path, const Labels& labels) {
  std::vector<std::int32_t> sizes(labels.class_names.size());
  for (const std::int32_t label : labels.classes) {
    if (label != kNoLabel) ++sizes[label];
  }
  if (const auto single = std::ranges::find(sizes, 1); single != sizes.end()) {
    note(fmt::format("{}: {} class(es) have only one node, such as {}", path, std::ranges::count(sizes, 1),
                     shown(labels.class_names[single - sizes.begin()])));
  }
  std::map<std::string, std::string_view> spellings;
  for (const std::string& name : labels.class_names) {
    const auto [other, is_new] = spellings.try_emplace(lower_case(name), name);
    if (!is_new)
      note(fmt::format("{}: {} and {} are read as two classes", path, shown(other->second), shown(name)));
  }
}

/// Only the user knows whether -100, PyTorch's ignore_index, or NA among words is a class.
void refuse_doubtful_marker(const Manifest::Nodes& nodes, const Labels& labels) {
  if (nodes.unlabelled != Manifest::Nodes().unlabelled) return;
  const auto negative = [](const std::string& name) { return parse_integer(name).value_or(0) < 0; };
  const bool lone_negative = std::ranges::count_if(labels.class_names, negative) == 1;
  for (const std::string& name : labels.class_names) {
    if ((lone_negative && negative(name)) || (is_missing_number(name) && lower_case(name) != "none")) {
      throw InputError(
          "{}: {} may be a class or may mean no label; in the manifest, write `unlabelled: \"{}\"` if it "
          "means none, and `unlabelled: nan` if it is a class",
          nodes.labels, shown(name), name);
    }
  }
}

Part part_named(const Column& column, std::size_t row) {
  const std::string name = lower_case(column.values[row]);
  if (name == "train" || name == "training") return Part::train;
  if (name == "val" || name == "valid" || name == "validation") return Part::validation;
  if (name == "test") return Part::test;
  if (name == "none" || name == "-1" || name.empty()) return Part::none;
  if (parse_number(name) || name == "true" || name == "false") {
    throw InputError(
        "{}: {} is not a part of a split, which is a word for each node and not a mask or a list of ids; "
        "save numpy.select([train_mask, val_mask, test_mask], ['train', 'val', 'test'], 'none')",
        column.place(row), shown(column.values[row]));
  }
  throw InputError("{}: {} is not a part of a split; {}{}", column.place(row), shown(column.values[row]),
                   suggestion(name, {"train", "val", "test", "none"}),
                   row == 0 ? "; if it is a header, delete it or start it with #" : "");
}

std::vector<Part> read_split(const Manifest::Nodes& nodes, const Labels& labels) {
  const Column column = read_column(nodes.split);
  std::vector<Part> parts(column.values.size());
  for (std::size_t row = 0; row < column.values.size(); ++row) parts[row] = part_named(column, row);
  check_row_count(column, {static_cast<std::int32_t>(labels.classes.size()), nodes.labels});
  std::vector<char> trained(labels.class_names.size());
  std::int64_t left_out = 0;
  for (std::size_t node = 0; node < parts.size(); ++node) {
    if (labels.classes[node] == kNoLabel) {
      left_out += parts[node] != Part::none ? 1 : 0;
    } else if (parts[node] == Part::train) {
      trained[labels.classes[node]] = 1;
    }
  }
  if (std::ranges::count(trained, 1) == 0)
    throw InputError("{}: no node with a label is marked train; mark some", column.path);
  if (const auto unseen = std::ranges::find(trained, 0); unseen != trained.end()) {
    note(fmt::format("{}: {} class(es) have no training node and cannot be learnt, such as {}", column.path,
                     std::ranges::count(trained, 0), shown(labels.class_names[unseen - trained.begin()])));
  }
  if (left_out > 0)
    note(fmt::format("{}: {} node(s) of the split have no label and are left out of it", column.path,
                     left_out));
  return parts;
}

}  // namespace

Labels load_labels(const Manifest::Nodes& nodes, const std::optional<NodeCount>& count) {
  const Column column = read_column(nodes.labels);
  if (count) {
    check_row_count(column, *count);
  } else {
    check_rows_are_nodes(column);
  }
  Labels labels = classes_of(column, nodes.unlabelled);
  if (const auto missing = std::ranges::count(labels.classes, kNoLabel); missing > 0) {
    note(fmt::format("{}: {} of {} nodes have no label; if {} is a class, set `unlabelled` to another value",
                     column.path, missing, labels.classes.size(), nodes.unlabelled));
  }
  if (labels.class_names.empty()) throw InputError("{}: no node has a label; label some", column.path);
  refuse_doubtful_marker(nodes, labels);
  note_doubtful_classes(column.path, labels);
  if (!nodes.split.empty()) labels.split = read_split(nodes, labels);
  return labels;
}

}  // namespace metafuse
