#include "engine/graph/given_links.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/two_hop_negatives.h"
#include "engine/host_random.h"

namespace metafuse {
namespace {

PairSpace space_of(const Graph& graph, const Relation& relation) {
  return {graph.node_types[relation.from].count, graph.node_types[relation.to].count,
          relation.from == relation.to};
}

PairSet draw_tenth_but_first_links(const PairSpace& space, const Relation& relation, RandomSource source) {
  PairSet firsts;
  std::int32_t last_source = -1;
  for (const auto [from, to] : set_of(PairSpace().pairs(relation.from_nodes, relation.to_nodes))) {
    if (space.is_loop({from, to}) || from == last_source) continue;
    firsts.push_back(space.pair(from, to));
    last_source = from;
  }
  std::ranges::sort(firsts);
  HostRandom random(source, Purpose::split);
  PairSet drawn;
  for (const NodePair pair : set_of(space.pairs(relation.from_nodes, relation.to_nodes))) {
    if (!holds(firsts, pair) && random() % 10 == 0) drawn.push_back(pair);
  }
  return drawn;
}

}  // namespace

bool has_held_out_links(const Graph& graph) {
  return std::ranges::any_of(graph.relations,
                             [](const Relation& relation) { return relation.held_out.has_value(); });
}

void hide_links(Graph& graph, std::int32_t link, const PairSet& hidden, std::vector<std::string>& notes) {
  const Relation& target = graph.relations[link];
  const PairSpace space = space_of(graph, target);
  for (Relation& relation : graph.relations) {
    if (std::minmax(relation.from, relation.to) != std::minmax(target.from, target.to)) continue;
    Pairs kept;
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      const std::int32_t from = relation.from_nodes[edge];
      const std::int32_t to = relation.to_nodes[edge];
      if (holds(hidden, relation.from == target.from ? space.pair(from, to) : NodePair{to, from})) continue;
      kept.from.push_back(from);
      kept.to.push_back(to);
    }
    if (const std::int64_t removed = std::ssize(relation.from_nodes) - kept.size();
        removed > 0 && &relation != &target) {
      notes.push_back(
          fmt::format("{} edges of {} join pairs that are to be predicted, and are hidden from the model too",
                      removed, relation.name));
    }
    relation.from_nodes = std::move(kept.from);
    relation.to_nodes = std::move(kept.to);
  }
}

std::vector<LinkParts> take_given_links(Graph& graph, const std::vector<std::int32_t>& targets,
                                        std::uint64_t seed, std::vector<std::string>& notes) {
  std::vector<LinkParts> all(targets.size());
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Relation& relation = graph.relations[targets[index]];
    if (!relation.held_out || !relation.held_out->hgb) continue;
    const Pairs& test = relation.held_out->test;
    PairSet directed = set_of(PairSpace().pairs(test.from, test.to));
    std::erase_if(directed, [&](NodePair pair) { return space_of(graph, relation).is_loop(pair); });
    all[index].test.negatives = draw_two_hop_negatives(
        graph, relation, directed, {.stream = static_cast<std::uint32_t>(targets[index])});
    all[index].directed_test = std::move(directed);
  }
  // Every target's test links go first, so that none can become another's validation link.
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Relation& relation = graph.relations[targets[index]];
    const HeldOutLinks given = relation.held_out.value_or(HeldOutLinks());
    const std::vector<NodePair> test = space_of(graph, relation).pairs(given.test.from, given.test.to);
    if (std::ssize(test) < given.test.size())
      notes.push_back(fmt::format("{} test link(s) of {} join a node to itself, and are not scored",
                                  given.test.size() - std::ssize(test), relation.name));
    all[index].test.positives = set_of(test);
    const std::size_t edges = relation.from_nodes.size();
    hide_links(graph, targets[index], all[index].test.positives, notes);
    if (given.hgb && relation.from_nodes.size() < edges) {
      notes.push_back(fmt::format("{} training edges of {} repeat or reverse a test link, and are left out",
                                  edges - relation.from_nodes.size(), relation.name));
    }
  }
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Relation& relation = graph.relations[targets[index]];
    const PairSpace space = space_of(graph, relation);
    const Pairs given = relation.held_out.value_or(HeldOutLinks()).validation;
    all[index].validation.positives =
        given.size() == 0
            ? draw_tenth_but_first_links(space, relation, {seed, static_cast<std::uint32_t>(index)})
            : shared_pairs(set_of(space.pairs(given.from, given.to)),
                           set_of(space.pairs(relation.from_nodes, relation.to_nodes)));
  }
  for (std::size_t index = 0; index < targets.size(); ++index)
    hide_links(graph, targets[index], all[index].validation.positives, notes);
  return all;
}

}  // namespace metafuse
