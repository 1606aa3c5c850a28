#include "engine/predict/held_out_pairs.h"

#include <algorithm>
#include <iterator>

namespace metafuse {
namespace {

TypedPair typed_pair(const Relation& relation, std::size_t edge) {
  return std::minmax(std::int64_t{relation.from} << 32 | relation.from_nodes[edge],
                     std::int64_t{relation.to} << 32 | relation.to_nodes[edge]);
}

void make_pair_set(std::vector<TypedPair>& pairs) {
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
}

std::vector<TypedPair> typed_pairs(const Relation& relation) {
  std::vector<TypedPair> pairs(relation.from_nodes.size());
  for (std::size_t edge = 0; edge < pairs.size(); ++edge) pairs[edge] = typed_pair(relation, edge);
  make_pair_set(pairs);
  return pairs;
}

}  // namespace

std::vector<TypedPair> held_out_pairs(const Graph& whole, const Graph& messages) {
  std::vector<TypedPair> pairs;
  for (std::size_t index = 0; index < whole.relations.size(); ++index) {
    const Relation& all = whole.relations[index];
    const Relation& kept = messages.relations[index];
    if (all.from_nodes.size() == kept.from_nodes.size()) continue;
    std::ranges::set_difference(typed_pairs(all), typed_pairs(kept), std::back_inserter(pairs));
  }
  make_pair_set(pairs);
  return pairs;
}

void hide_pairs(Graph& graph, const std::vector<TypedPair>& ascending) {
  for (Relation& relation : graph.relations) {
    std::size_t kept = 0;
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      if (std::ranges::binary_search(ascending, typed_pair(relation, edge))) continue;
      relation.from_nodes[kept] = relation.from_nodes[edge];
      relation.to_nodes[kept++] = relation.to_nodes[edge];
    }
    relation.from_nodes.resize(kept);
    relation.to_nodes.resize(kept);
  }
}

}  // namespace metafuse
