#include "engine/predict/known_links.h"

#include <algorithm>

#include "engine/io/edge_table.h"

namespace metafuse {
namespace {

void append_named_nodes(NodeType& type, std::span<const std::string> ids) {
  if (ids.empty()) return;
  while (std::ssize(type.ids) < type.count) type.ids.push_back(std::to_string(type.ids.size()));
  type.ids.insert(type.ids.end(), ids.begin(), ids.end());
  type.count = static_cast<std::int32_t>(type.ids.size());
}

/// Numbers the ids in a split's files as the graph does, with new ones after the graph's.
class SplitFileIds {
 public:
  explicit SplitFileIds(Graph& graph) : graph_(graph) {}

  EdgeIds read(const Relation& relation, const std::string& path) {
    if (path.empty()) return {};
    EdgeColumns columns = relation.columns;
    columns.type.clear();
    return read_edge_table(path, columns, {end_at(relation.from), end_at(relation.to)}).ids;
  }

  void add_new_nodes() {
    for (auto& [index, names] : names_) {
      NodeType& type = graph_.node_types[index];
      const std::vector<std::string> ids = names.ids().strings();
      append_named_nodes(type, std::span(ids).subspan(type.count));
    }
  }

 private:
  EdgeEnd end_at(std::int32_t index) {
    const NodeType& type = graph_.node_types[index];
    if (!type.count_origin.empty() && type.ids.empty())
      return {type.name, NodeCount{type.count, type.count_origin}};
    NodeNames& names = names_.try_emplace(index, type.name, type.text_ids).first->second;
    for (std::int32_t node = names.ids().size(); node < type.count; ++node)
      names.number(type.id(node), [&] { return graph_.name; });
    names.close(type.count_origin);
    return {.type = type.name, .names = &names};
  }

  Graph& graph_;
  std::map<std::int32_t, NodeNames> names_;
};

void add_known_links(Relation& relation, const auto& from, const auto& to) {
  relation.from_nodes.insert(relation.from_nodes.end(), from.begin(), from.end());
  relation.to_nodes.insert(relation.to_nodes.end(), to.begin(), to.end());
}

}  // namespace

KnownLinks::KnownLinks(Graph& data) : relations_(data.relations) {
  for (const NodeType& type : data.node_types) type_names_.push_back(type.name);
  SplitFileIds ids(data);
  const Relation* previous = nullptr;
  for (Relation& relation : relations_) {
    if (const std::optional<HeldOutLinks>& given = relation.held_out) {
      for (const Pairs* pairs : {&given->validation, &given->test})
        add_known_links(relation, pairs->from, pairs->to);
    }
    // A family's members share their files.
    const bool repeats =
        previous != nullptr && !relation.family.empty() && relation.family == previous->family;
    previous = &relation;
    if (repeats) continue;
    const SplitFiles& files = relation.split;
    for (const std::string& path : {files.validation, files.test}) {
      const EdgeIds links = ids.read(relation, path);
      add_known_links(relation, links[0], links[1]);
    }
    for (const std::string& path :
         {files.training_negatives, files.validation_negatives, files.test_negatives})
      ids.read(relation, path);
  }
  ids.add_new_nodes();
  if (!data.held_out) return;
  append_named_nodes(data.node_types[0], data.held_out->unseen_entities);
  for (const std::vector<Fact>* facts : {&data.held_out->validation, &data.held_out->test}) {
    for (const Fact& fact : *facts) {
      if (fact.relation < std::ssize(relations_))
        add_known_links(relations_[fact.relation], std::array{fact.head}, std::array{fact.tail});
    }
  }
}

SparseMatrix KnownLinks::of(const SavedModel& model, std::int32_t relation, std::int32_t rows,
                            std::int32_t columns) const {
  const SavedRelation& wanted = model.relations[relation];
  const std::string& family = wanted.family.empty() ? wanted.name : wanted.family;
  Relation all;
  for (const Relation& known : relations_) {
    if ((known.name == wanted.name || known.family == family) &&
        type_names_[known.from] == model.types[wanted.from].name &&
        type_names_[known.to] == model.types[wanted.to].name)
      add_known_links(all, known.from_nodes, known.to_nodes);
  }
  return pattern_of(rows, columns, all.from_nodes, all.to_nodes);
}

}  // namespace metafuse
