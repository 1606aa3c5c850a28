#include <algorithm>
#include <map>
#include <set>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/formats/hgb_names.h"
#include "engine/formats/label_cells.h"
#include "engine/formats/number_rows.h"
#include "engine/formats/typed_folders.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

/// As in the benchmark's own baselines.
constexpr double kHgbValidationShare = 0.2;

/// The names of `numbers`, unless one is missing or two are the same.
std::optional<std::vector<std::string>> distinct_names(const HgbNames::Names& known,
                                                       const std::vector<std::int64_t>& numbers) {
  std::vector<std::string> names;
  for (const std::int64_t number : numbers) {
    if (known.contains(number)) names.push_back(known.at(number));
  }
  if (std::set(names.begin(), names.end()).size() < numbers.size()) return std::nullopt;
  return names;
}

class HgbReader {
 public:
  explicit HgbReader(const std::string& folder)
      : folder_(folder), names_(read_hgb_names(find_in(folder, {"info.dat"}))) {}

  Graph read() {
    read_nodes();
    read_links(require_in(folder_, "link.dat", "an HGB folder"), false);
    if (const std::string test = find_in(folder_, {"link.dat.test"}); !test.empty()) read_links(test, true);
    for (auto& [number, relation] : relations_) graph_.relations.push_back(std::move(relation));
    read_labels();
    return std::move(graph_);
  }

 private:
  struct Node {
    std::int64_t id = 0, type_number = 0, line = 0;
    std::string_view features;  ///< Only while node.dat is open.
    std::int32_t type = 0, row = 0;
  };

  void read_nodes() {
    FieldLines lines(require_in(folder_, "node.dat", "an HGB folder"), '\t');
    while (lines.next()) {
      lines.expect(3, 4, "an id, a name, a type's number and any features, with tabs between them");
      nodes_.push_back({lines.integer(0, 0, INT32_MAX - 1, "a node's id"),
                        lines.integer(2, 0, INT32_MAX, "a type's number"), lines.line(),
                        lines.fields().size() == 4 ? lines.fields()[3] : ""});
      type_numbers_.push_back(nodes_.back().type_number);
    }
    if (nodes_.empty()) throw InputError("{}: there are no nodes; list one on each line", lines.path());
    std::ranges::sort(nodes_, {}, [](const Node& node) { return std::pair(node.id, node.line); });
    if (const auto twice = std::ranges::adjacent_find(nodes_, {}, &Node::id); twice != nodes_.end()) {
      throw InputError("{}:{}: the id {} is also on line {}; number the nodes through all the types",
                       lines.path(), twice[1].line, twice->id, twice->line);
    }
    std::ranges::sort(type_numbers_);
    type_numbers_.erase(std::ranges::unique(type_numbers_).begin(), type_numbers_.end());
    const auto names = distinct_names(names_.types, type_numbers_);
    for (std::size_t type = 0; type < type_numbers_.size(); ++type) {
      graph_.node_types.push_back(
          {.name = names ? (*names)[type] : fmt::format("type{}", type_numbers_[type]),
           .count_origin = lines.path()});
    }
    for (Node& node : nodes_) {
      node.type = static_cast<std::int32_t>(std::ranges::lower_bound(type_numbers_, node.type_number) -
                                            type_numbers_.begin());
      node.row = graph_.node_types[node.type].count++;
      graph_.node_types[node.type].ids.push_back(std::to_string(node.id));
    }
    read_features(lines.path());
  }

  /// Most of the benchmark's features are zeros, so they are never held as a dense matrix.
  void read_features(const std::string& path) {
    std::vector<SparseMatrix> matrices(graph_.node_types.size());
    std::vector<std::string_view> fields;
    std::vector<float> values;
    for (const Node& node : nodes_) {
      SparseMatrix& matrix = matrices[node.type];
      split_fields(node.features, ',', fields);
      values.clear();
      if (const std::string_view* bad = append_numbers(fields, Gaps::refused, values))
        throw InputError("{}:{}: the feature {} is not a finite 32-bit number; correct it", path, node.line,
                         shown(*bad));
      if (matrix.rows++ == 0) matrix.columns = static_cast<std::int32_t>(values.size());
      if (std::ssize(values) != matrix.columns) {
        throw InputError(
            "{}:{}: this node has {} feature(s), but the first {} has {}; give every node of a type as many",
            path, node.line, values.size(), graph_.node_types[node.type].name, matrix.columns);
      }
      for (std::int32_t column = 0; column < matrix.columns; ++column) {
        if (values[column] == 0) continue;
        matrix.indices.push_back(column);
        matrix.values.push_back(values[column]);
      }
      matrix.offsets.push_back(std::ssize(matrix.indices));
    }
    for (std::size_t type = 0; type < matrices.size(); ++type) {
      if (matrices[type].columns > 0) graph_.node_types[type].features = compact(std::move(matrices[type]));
    }
  }

  const Node& node_in(const FieldLines& lines, std::size_t field) const {
    const std::int64_t id = lines.integer(field, nodes_.front().id, nodes_.back().id, "a node's id");
    const auto found = std::ranges::lower_bound(nodes_, id, {}, &Node::id);
    if (found->id != id) throw InputError("{}: there is no node {}; add it to node.dat", lines.place(), id);
    return *found;
  }

  void read_links(const std::string& path, bool test) {
    bool weighted = false;
    for (FieldLines lines(path, ' '); lines.next();) {
      if (test && lines.fields().size() == 3) {
        throw InputError(
            "{}: there are three fields, as in the HNE benchmark, whose third says whether the pair is a "
            "link; list only "
            "links, each with its relation's number and a weight, or move the file away",
            lines.place());
      }
      lines.expect(3, 4, "two nodes' ids, a relation's number and a weight");
      const Node& from = node_in(lines, 0);
      const Node& to = node_in(lines, 1);
      const std::int64_t number = lines.integer(2, 0, INT32_MAX, "a relation's number");
      weighted = weighted || (lines.fields().size() == 4 && parse_number(lines.fields()[3]) != 1);
      if (!relations_.contains(number)) {
        if (test)
          throw InputError("{}: relation {} has no link in link.dat to learn from; add some", lines.place(),
                           number);
        relations_[number] = {.name = names_.relations.contains(number) ? names_.relations[number]
                                                                        : fmt::format("relation{}", number),
                              .from = from.type,
                              .to = to.type,
                              .file = path};
      }
      Relation& relation = relations_[number];
      if (relation.from != from.type || relation.to != to.type) {
        const auto name = [&](std::int32_t type) { return graph_.node_types[type].name; };
        throw InputError(
            "{}: this link goes from {} to {}, but the first of relation {} goes from {} to {}; give it "
            "another number or turn it round",
            lines.place(), name(from.type), name(to.type), number, name(relation.from), name(relation.to));
      }
      if (test && !relation.held_out) relation.held_out = HeldOutLinks{.hgb = true};
      (test ? relation.held_out->test.from : relation.from_nodes).push_back(from.row);
      (test ? relation.held_out->test.to : relation.to_nodes).push_back(to.row);
    }
    if (weighted && !test) note(path + ": no model uses the links' weights, so every link counts as one");
  }

  /// Both files together fix the classes, as either may lack some.
  void read_labels() {
    const std::string training = find_in(folder_, {"label.dat"});
    const std::string test = find_in(folder_, {"label.dat.test"});
    if (training.empty()) return;
    if (test.empty()) note(folder_ + ": there is no label.dat.test, so no node is tested");
    if (const std::string full = find_in(folder_, {"label.dat.test_full"}); !full.empty())
      note(full + " is not read: in copies from before March 2023 its labels are random");
    std::vector<std::vector<NamedClass>> rows(graph_.node_types.size());
    std::vector<std::vector<Part>> splits(rows.size());
    std::vector<std::string_view> classes;
    for (const auto& [path, part] : {std::pair{training, Part::train}, {test, Part::test}}) {
      if (path.empty()) continue;
      for (FieldLines lines(path, '\t'); lines.next();) {
        lines.expect(3, 4, "an id, a name, a type's number and the classes, with tabs between them");
        const Node& node = node_in(lines, 0);
        if (parse_integer(lines.fields()[2]) != node.type_number) {
          throw InputError(
              "{}: node {} has the type {} here but {} in node.dat; check that the files belong together",
              lines.place(), node.id, shown(lines.fields()[2]), node.type_number);
        }
        put_in_part(splits[node.type], graph_.node_types[node.type], node.row, part, lines.place());
        rows[node.type].push_back({node.row});
        split_fields(lines.fields().size() == 4 ? lines.fields()[3] : "", ',', classes);
        for (const std::string_view name : classes) rows[node.type].push_back({node.row, std::string(name)});
      }
    }
    for (std::size_t type = 0; type < rows.size(); ++type) {
      if (rows[type].empty()) continue;
      Labels labels = class_labels(graph_.node_types[type].count, std::move(rows[type]));
      if (labels.class_names.empty()) continue;
      name_classes(labels, names_.classes[type_numbers_[type]]);
      labels.split = std::move(splits[type]);
      labels.validation_share = kHgbValidationShare;
      graph_.node_types[type].labels = std::move(labels);
    }
  }

  static void name_classes(Labels& labels, const HgbNames::Names& known) {
    std::vector<std::int64_t> numbers(labels.class_names.size());
    std::ranges::transform(labels.class_names, numbers.begin(),
                           [](const std::string& name) { return parse_integer(name).value_or(-1); });
    labels.class_names = distinct_names(known, numbers).value_or(labels.class_names);
  }

  std::string folder_;
  HgbNames names_;
  Graph graph_;
  std::vector<Node> nodes_;  ///< By id.
  std::vector<std::int64_t> type_numbers_;
  std::map<std::int64_t, Relation> relations_;
};

}  // namespace

Graph read_hgb(const std::string& folder) { return HgbReader(folder).read(); }

}  // namespace metafuse
