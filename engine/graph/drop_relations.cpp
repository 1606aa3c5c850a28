#include "engine/graph/drop_relations.h"

#include <algorithm>
#include <map>

#include "engine/error.h"
#include "engine/graph/metapath.h"
#include "engine/graph/pair_set.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// Of each one's pairs, two inverses share at least this much; a reverse that is kept by hand is seldom
/// whole.
constexpr double kInverseShare = 0.8;

std::vector<bool> relations_named(const Graph& graph, const std::vector<std::string>& names,
                                  UnknownRelations unknown) {
  std::vector<bool> named(graph.relations.size());
  for (const std::string& name : names) {
    bool found = false;
    for (std::size_t index = 0; index < named.size(); ++index) {
      const Relation& relation = graph.relations[index];
      if (relation.name == name || (!name.empty() && relation.family == name)) named[index] = found = true;
    }
    if (found || unknown == UnknownRelations::ignore) continue;
    std::vector<std::string> known;
    known.reserve(named.size());
    for (const Relation& relation : graph.relations) known.push_back(relation.name);
    throw InputError("--drop-relations: no relation is called {}; {}", shown(name), suggestion(name, known));
  }
  return named;
}

/// The pairs of some relations that all join the same two types.
PairSet pairs_in(const Graph& graph, const std::vector<std::size_t>& relations, Direction direction) {
  std::vector<NodePair> pairs;
  for (const std::size_t index : relations) {
    const auto [from, to] = hop_edges(graph, {static_cast<std::int32_t>(index), direction});
    for (std::size_t edge = 0; edge < from.size(); ++edge) pairs.push_back({from[edge], to[edge]});
  }
  return set_of(std::move(pairs));
}

/// Each relation alone and each family together, since either may be the other's inverse.
std::vector<std::vector<std::size_t>> relations_and_families(const Graph& graph) {
  std::vector<std::vector<std::size_t>> units;
  std::map<std::tuple<std::string, std::int32_t, std::int32_t>, std::vector<std::size_t>> families;
  for (std::size_t index = 0; index < graph.relations.size(); ++index) {
    const Relation& relation = graph.relations[index];
    units.push_back({index});
    if (!relation.family.empty()) families[{relation.family, relation.from, relation.to}].push_back(index);
  }
  for (auto& [key, members] : families) units.push_back(std::move(members));
  return units;
}

std::vector<bool> with_inverses(const Graph& graph, const std::vector<bool>& named) {
  std::vector<bool> dropped = named;
  const std::vector<std::vector<std::size_t>> units = relations_and_families(graph);
  const auto is_named = [&](const std::vector<std::size_t>& unit) {
    return std::ranges::all_of(unit, [&](std::size_t index) { return named[index]; });
  };
  std::multimap<std::pair<std::int32_t, std::int32_t>, PairSet> turned_round;
  for (const std::vector<std::size_t>& unit : units) {
    const Relation& first = graph.relations[unit[0]];
    if (is_named(unit))
      turned_round.emplace(std::pair(first.to, first.from), pairs_in(graph, unit, Direction::backward));
  }
  for (const std::vector<std::size_t>& unit : units) {
    const auto [first, last] =
        turned_round.equal_range({graph.relations[unit[0]].from, graph.relations[unit[0]].to});
    if (first == last || is_named(unit)) continue;
    const PairSet pairs = pairs_in(graph, unit, Direction::forward);
    const bool inverse = !pairs.empty() && std::any_of(first, last, [&](const auto& entry) {
      return static_cast<double>(shared_pairs(pairs, entry.second).size()) >=
             kInverseShare * static_cast<double>(std::max(pairs.size(), entry.second.size()));
    });
    for (const std::size_t index : unit) dropped[index] = dropped[index] || inverse;
  }
  return dropped;
}

void drop_metapaths_along(Graph& graph, const std::vector<bool>& dropped) {
  std::erase_if(graph.metapaths, [&](const std::string& spelling) {
    try {
      const std::vector<Hop> hops = parse_metapath(graph, spelling).hops;
      if (std::ranges::none_of(hops, [&](Hop hop) { return dropped[hop.relation]; })) return false;
    } catch (const InputError&) {
      return false;  // It may have been ambiguous only until now; if not, its user will refuse it.
    }
    note(fmt::format("the metapath {} uses a dropped relation, and is dropped too", spelling));
    return true;
  });
}

void drop_facts_of(HeldOutFacts& held_out, const std::vector<bool>& dropped) {
  std::vector<std::int32_t> new_index;
  new_index.reserve(dropped.size() + held_out.unseen_relations.size());
  std::int32_t kept = 0;
  for (std::size_t index = 0; index < dropped.size() + held_out.unseen_relations.size(); ++index)
    new_index.push_back(index < dropped.size() && dropped[index] ? -1 : kept++);
  for (std::vector<Fact>* facts : {&held_out.validation, &held_out.test}) {
    for (Fact& fact : *facts) fact.relation = new_index[fact.relation];
    if (const auto gone = std::erase_if(*facts, [](const Fact& fact) { return fact.relation < 0; });
        gone > 0) {
      note(fmt::format("{} {} triples are of dropped relations, and are not scored", gone,
                       facts == &held_out.test ? "test" : "validation"));
    }
  }
}

}  // namespace

Graph without_relations(Graph graph, const std::vector<std::string>& names, UnknownRelations unknown) {
  if (names.empty()) return graph;
  const std::vector<bool> named = relations_named(graph, names, unknown);
  const std::vector<bool> dropped = with_inverses(graph, named);
  for (std::size_t index = 0; index < dropped.size(); ++index) {
    if (!dropped[index]) continue;
    note(fmt::format("dropped the {}relation {}, with {} edges", named[index] ? "" : "inverse ",
                     graph.relations[index].name, graph.relations[index].from_nodes.size()));
  }
  drop_metapaths_along(graph, dropped);
  if (graph.held_out) drop_facts_of(*graph.held_out, dropped);
  std::vector<Relation> kept;
  for (std::size_t index = 0; index < dropped.size(); ++index) {
    if (!dropped[index]) kept.push_back(std::move(graph.relations[index]));
  }
  graph.relations = std::move(kept);
  return graph;
}

}  // namespace metafuse
