#include "engine/predict/matched_graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/id_table.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr std::int32_t kUnmatched = -1;

/// "a, b, c and 4 more"
std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t kFew = 5;
  const std::size_t all = names.size();
  names.resize(std::min(all, kFew));
  return all > kFew ? fmt::format("{} and {} more", listed(names), all - kFew) : listed(names);
}

void match_features(NodeType& type, const SavedType& saved, const SavedModel& model,
                    const std::string& data) {
  std::optional<std::int32_t> wanted = saved.feature_columns;
  if (!wanted) {
    const auto projection = model.weights.find(fmt::format("projection.{}.weight", type.name));
    wanted = projection == model.weights.end() ? 0 : projection->second.rows;
  }
  if (wanted == 0 || !model.reads_features() || saved.learnt_features) {
    type.features = {};
  } else if (wanted != columns_of(type.features)) {
    throw InputError("{}: {} has {} feature(s), but the model was trained on {}; give the same columns", data,
                     type.name, columns_of(type.features), *wanted);
  }
}

/// Returns the model's number for each of the data's types.
std::vector<std::int32_t> take_types(Graph& data, const SavedModel& model, Graph& matched) {
  IdTable names;
  for (const NodeType& type : data.node_types) names.add(type.name);
  std::vector<std::int32_t> numbers(data.node_types.size(), kUnmatched);
  for (const SavedType& saved : model.types) {
    const std::optional<std::int32_t> index = names.find(saved.name);
    if (!index) {
      throw InputError(
          "{}: the model needs the node type {}, but there are only {}; use the same names as in training",
          data.name, shown(saved.name), first_few(names.strings()));
    }
    numbers[*index] = static_cast<std::int32_t>(matched.node_types.size());
    match_features(matched.node_types.emplace_back(std::move(data.node_types[*index])), saved, model,
                   data.name);
  }
  return numbers;
}

void take_relations(Graph& data, const SavedModel& model, const std::vector<std::int32_t>& types,
                    Graph& matched) {
  std::map<std::tuple<std::string, std::int32_t, std::int32_t>, std::size_t> places;
  for (const SavedRelation& saved : model.relations) {
    places.try_emplace({saved.name, saved.from, saved.to}, matched.relations.size());
    matched.relations.push_back(
        {.name = saved.name, .from = saved.from, .to = saved.to, .family = saved.family});
  }
  std::vector<bool> found(model.relations.size());
  std::vector<std::string> unused;
  for (Relation& relation : data.relations) {
    auto place = places.find({relation.name, types[relation.from], types[relation.to]});
    // Training may have merged a family.
    if (place == places.end())
      place = places.find({relation.family, types[relation.from], types[relation.to]});
    if (place == places.end()) {
      unused.push_back(relation.name);
      continue;
    }
    found[place->second] = true;
    Relation& own = matched.relations[place->second];
    own.from_nodes.insert(own.from_nodes.end(), relation.from_nodes.begin(), relation.from_nodes.end());
    own.to_nodes.insert(own.to_nodes.end(), relation.to_nodes.begin(), relation.to_nodes.end());
    own.file = std::move(relation.file);
    own.split = std::move(relation.split);
    own.columns = std::move(relation.columns);
    relation = {};
  }
  // A relation that was dropped as another's inverse is not on the list.
  const std::vector<std::string>& dropped = model.settings.drop_relations;
  std::erase_if(unused, [&](const std::string& name) { return std::ranges::contains(dropped, name); });
  if (!unused.empty() && model.task == SavedTask::graph_labels && (dropped.empty() || model.undirected)) {
    throw InputError(
        "{}: the model never saw the edge label(s) {}; leave those graphs out, or train on them too",
        data.name, first_few(unused));
  }
  // Where rows name the relations, one is missing just because no row has it.
  const bool named_by_rows = is_relational(model.settings) && model.types.size() == 1 &&
                             std::count(found.begin(), found.end(), true) > 0;
  std::vector<std::string> empty;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const SavedRelation& saved = model.relations[index];
    if (found[index]) continue;
    if (saved.family.empty() && !named_by_rows) {
      throw InputError(
          "{}: the model needs the relation {} from {} to {}; add it under that name, with an "
          "empty file if it has no edges",
          data.name, shown(saved.name), model.types[saved.from].name, model.types[saved.to].name);
    }
    empty.push_back(saved.name);
  }
  if (!empty.empty()) note(fmt::format("the data has no edge of {}", first_few(empty)));
  if (!unused.empty())
    note(fmt::format("the model was trained without {}, and does not use them", first_few(unused)));
}

/// Returns how many nodes there are in all.
std::int32_t number_as_saved(const NodeType& type, const SavedType& saved,
                             std::vector<std::int32_t>& numbers) {
  numbers.resize(type.count);
  std::ranges::iota(numbers, 0);
  if (!saved.ids) return type.count;
  if (*saved.ids == type.ids) return std::max(type.count, saved.count);
  if (saved.count > INT32_MAX - type.count)
    throw InputError("{} would have more than 2^31 - 1 nodes", type.name);
  IdTable ids(*saved.ids);
  for (std::int32_t node = ids.size(); node < saved.count; ++node) ids.add(std::to_string(node));
  for (std::int32_t node = 0; node < type.count; ++node) numbers[node] = ids.add(type.id(node));
  return ids.size();
}

Features renumbered_features(Features features, const std::vector<std::int32_t>& numbers,
                             std::int32_t count) {
  if (columns_of(features) == 0 || (std::ssize(numbers) == count && std::ranges::is_sorted(numbers)))
    return features;
  std::vector<std::int32_t> rows(count, kUnmatched);
  for (std::int32_t node = 0; node < std::ssize(numbers); ++node) rows[numbers[node]] = node;
  if (const auto* dense = std::get_if<DenseMatrix>(&features)) return picked_rows(*dense, rows);
  const auto& sparse = std::get<SparseMatrix>(features);
  SparseMatrix picked{count, sparse.columns};
  for (const std::int32_t row : rows) {
    for (std::int64_t entry = row < 0 ? 0 : sparse.offsets[row]; entry < sparse.offsets[row + 1]; ++entry) {
      picked.indices.push_back(sparse.indices[entry]);
      picked.values.push_back(sparse.values[entry]);
    }
    picked.offsets.push_back(std::ssize(picked.indices));
  }
  return picked;
}

}  // namespace

Graph with_saved_schema(Graph data, const SavedModel& model) {
  Graph matched{data.name};
  take_relations(data, model, take_types(data, model, matched), matched);
  return matched;
}

RenumberedGraph with_saved_numbers(Graph& data, const SavedModel& model) {
  RenumberedGraph renumbered{{data.name}};
  for (std::size_t index = 0; index < data.node_types.size(); ++index) {
    NodeType& type = data.node_types[index];
    const SavedType& saved = model.types[index];
    // A count of row numbers is the one size that the model file's length does not bound.
    constexpr double kBytesPerColumn = 16;
    constexpr double kColumnsOfLists = 16;
    check_fits_memory(
        std::max(saved.count - type.count, 0) * kBytesPerColumn * (model.settings.dim + kColumnsOfLists),
        model.path);
    std::vector<std::int32_t>& numbers = renumbered.numbers.emplace_back();
    const std::int32_t count = number_as_saved(type, saved, numbers);
    NodeType& own = renumbered.graph.node_types.emplace_back(NodeType{type.name, count});
    own.features = renumbered_features(std::exchange(type.features, {}), numbers, count);
    if (type.ids.empty() && std::ranges::is_sorted(numbers) && count == type.count) continue;
    own.ids.resize(count);
    for (std::int32_t node = 0; node < type.count; ++node) own.ids[numbers[node]] = type.id(node);
  }
  for (Relation& relation : data.relations) {
    Relation& own = renumbered.graph.relations.emplace_back(
        Relation{relation.name, relation.from, relation.to, std::move(relation.from_nodes),
                 std::move(relation.to_nodes)});
    for (std::int32_t& node : own.from_nodes) node = renumbered.numbers[own.from][node];
    for (std::int32_t& node : own.to_nodes) node = renumbered.numbers[own.to][node];
  }
  return renumbered;
}

DenseMatrix picked_rows(const DenseMatrix& matrix, std::span<const std::int32_t> rows) {
  DenseMatrix picked{static_cast<std::int32_t>(rows.size()), matrix.columns,
                     std::vector<float>(rows.size() * matrix.columns)};
  for (std::int32_t row = 0; row < picked.rows; ++row) {
    if (rows[row] >= 0 && rows[row] < matrix.rows)
      std::ranges::copy(matrix.row(rows[row]), picked.row(row).begin());
  }
  return picked;
}

}  // namespace metafuse
