#include "engine/formats/tidy_relations.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/error.h"
#include "engine/formats/facts.h"
#include "engine/graph/drop_relations.h"
#include "engine/graph/pair_set.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

std::vector<NodePair> sorted_edges(const std::vector<std::int32_t>& from,
                                   const std::vector<std::int32_t>& to) {
  std::vector<NodePair> edges = PairSpace().pairs(from, to);
  std::ranges::sort(edges);
  return edges;
}

void name_relations_apart(Graph& graph) {
  std::map<std::string, std::int32_t> uses;
  for (const Relation& relation : graph.relations) ++uses[relation.name];
  for (std::size_t index = 0; index < graph.relations.size(); ++index) {
    Relation& relation = graph.relations[index];
    if (uses[relation.name] == 1) continue;
    std::string name = fmt::format("{}_{}_{}", graph.node_types[relation.from].name, relation.name,
                                   graph.node_types[relation.to].name);
    while (!uses.try_emplace(name, 1).second) name += fmt::format("_{}", index);
    relation.name = std::move(name);
  }
}

void leave_out(Graph& graph, const std::vector<char>& unwanted) {
  std::vector<Relation> kept;
  for (std::size_t index = 0; index < unwanted.size(); ++index) {
    if (unwanted[index] == 0) kept.push_back(std::move(graph.relations[index]));
  }
  graph.relations = std::move(kept);
}

/// Of two, the later goes, unless it has links to predict.
std::vector<char> reverse_relations(const std::vector<Relation>& relations) {
  std::vector<char> reverses(relations.size());
  std::map<std::tuple<std::int32_t, std::int32_t, std::size_t>, std::vector<std::size_t>> alike;
  for (const bool to_predict : {true, false}) {
    for (std::size_t index = 0; index < relations.size(); ++index) {
      const Relation& relation = relations[index];
      if (relation.held_out.has_value() != to_predict || relation.from_nodes.empty()) continue;
      const std::vector<std::size_t>& others =
          alike[{relation.to, relation.from, relation.from_nodes.size()}];
      const Pairs turned = to_predict || others.empty()
                               ? Pairs()
                               : as_columns(sorted_edges(relation.to_nodes, relation.from_nodes));
      const auto original = std::ranges::find_if(others, [&](std::size_t other) {
        return relations[other].from_nodes == turned.from && relations[other].to_nodes == turned.to;
      });
      if (original == others.end()) {
        alike[{relation.from, relation.to, relation.from_nodes.size()}].push_back(index);
      } else {
        reverses[index] = 1;
        note(fmt::format("{} only reverses {}, which is walked both ways, so it is left out",
                         shown(relation.name), shown(relations[*original].name)));
      }
    }
  }
  return reverses;
}

}  // namespace

void tidy_relations(Graph& graph, const std::vector<std::string>& drop) {
  for (Relation& relation : graph.relations) {
    Pairs edges = as_columns(sorted_edges(relation.from_nodes, relation.to_nodes));
    relation.from_nodes = std::move(edges.from);
    relation.to_nodes = std::move(edges.to);
    if (!relation.held_out) continue;
    for (Pairs* part : {&relation.held_out->validation, &relation.held_out->test})
      *part = as_columns(set_of(PairSpace().pairs(part->from, part->to)));
  }
  name_relations_apart(graph);
  leave_out(graph, reverse_relations(graph.relations));
  std::vector<std::string> names(graph.relations.size());
  std::ranges::transform(graph.relations, names.begin(), &Relation::name);
  const std::vector<char> dropped = dropped_names(names, drop);
  std::vector<std::string> in_full;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (dropped[index] != 0) in_full.push_back(names[index]);
  }
  graph = without_relations(std::move(graph), in_full);
  if (graph.relations.empty())
    throw InputError("{}: there is no relation; give at least one, and do not drop it", graph.name);
}

}  // namespace metafuse
