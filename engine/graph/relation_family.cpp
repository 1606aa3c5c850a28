#include "engine/graph/relation_family.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/io/messages.h"

namespace metafuse {

std::optional<std::int32_t> first_of_predicted_family(const Graph& graph, const std::string& name) {
  const std::vector<Relation>& relations = graph.relations;
  std::string family = name.empty() ? graph.link : name;
  if (family.empty() && !relations.empty() &&
      std::ranges::count(relations, relations[0].family, &Relation::family) == std::ssize(relations))
    family = relations[0].family;
  const auto first = std::ranges::find(relations, family, &Relation::family);
  if (family.empty() || first == relations.end()) return std::nullopt;
  return static_cast<std::int32_t>(first - relations.begin());
}

Graph with_family_merged(Graph graph, const std::string& name) {
  const std::optional<std::int32_t> first = first_of_predicted_family(graph, name);
  if (!first) return graph;
  std::vector<Relation>& relations = graph.relations;
  const auto merged = relations.begin() + *first;
  const std::string family = merged->family;
  for (auto member = merged + 1; member != relations.end(); ++member) {
    if (member->family != family) continue;
    if (member->from != merged->from || member->to != merged->to) {
      throw InputError("{}: several relations are called {}; give the one to predict a `name` of its own",
                       graph.name, shown(family));
    }
    merged->from_nodes.insert(merged->from_nodes.end(), member->from_nodes.begin(), member->from_nodes.end());
    merged->to_nodes.insert(merged->to_nodes.end(), member->to_nodes.begin(), member->to_nodes.end());
  }
  merged->name = family;
  merged->family.clear();
  std::erase_if(relations, [&](const Relation& relation) { return relation.family == family; });
  return graph;
}

}  // namespace metafuse
