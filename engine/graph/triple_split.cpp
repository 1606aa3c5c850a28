#include "engine/graph/triple_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/error.h"
#include "engine/host_random.h"

namespace metafuse {
namespace {

std::vector<bool> target_relations(const Graph& graph, const std::string& link) {
  std::vector<bool> targets;
  targets.reserve(graph.relations.size());
  for (const Relation& relation : graph.relations) targets.push_back(link.empty() || relation.family == link);
  if (!link.empty() && !std::ranges::contains(targets, true)) targets[link_relation(graph, link)] = true;
  return targets;
}

void draw_triple_split(const Graph& graph, const std::vector<bool>& targets,
                       const std::array<double, 3>& shares, uint64_t seed, TripleSplit& split) {
  using NodePair = std::pair<int64_t, int64_t>;
  const auto pair_of = [](const Relation& relation, size_t edge) -> NodePair {
    return std::minmax(int64_t{relation.from} << 32 | relation.from_nodes[edge],
                       int64_t{relation.to} << 32 | relation.to_nodes[edge]);
  };
  std::vector<NodePair> pairs;
  for (size_t index = 0; index < graph.relations.size(); ++index) {
    const Relation& relation = graph.relations[index];
    for (size_t edge = 0; targets[index] && edge < relation.from_nodes.size(); ++edge)
      pairs.push_back(pair_of(relation, edge));
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());

  const double each = static_cast<double>(pairs.size()) / (shares[0] + shares[1] + shares[2]);
  std::vector<Part> parts(std::lround(shares[2] * each), Part::test);
  parts.resize(std::lround((shares[1] + shares[2]) * each), Part::validation);
  if (parts.size() >= pairs.size())
    throw InputError("{}: {} linked pairs leave none to train on; give --split a larger first share",
                     graph.name, pairs.size());
  parts.resize(pairs.size(), Part::train);
  std::shuffle(parts.begin(), parts.end(), HostRandom({.seed = seed}, Purpose::split));

  for (int32_t index = 0; index < std::ssize(graph.relations); ++index) {
    const Relation& relation = graph.relations[index];
    Relation& kept = split.messages.relations[index];
    kept.from_nodes.clear();
    kept.to_nodes.clear();
    for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      const NodePair pair = pair_of(relation, edge);
      const auto found = std::ranges::lower_bound(pairs, pair);
      const Part part = found != pairs.end() && *found == pair ? parts[found - pairs.begin()] : Part::train;
      if (part == Part::train) {
        kept.from_nodes.push_back(relation.from_nodes[edge]);
        kept.to_nodes.push_back(relation.to_nodes[edge]);
      } else if (targets[index]) {
        (part == Part::test ? split.test : split.validation)
            .push_back({relation.from_nodes[edge], index, relation.to_nodes[edge]});
      }
    }
  }
  const auto key = [](const Fact& fact) { return std::tie(fact.relation, fact.head, fact.tail); };
  for (std::vector<Fact>* facts : {&split.validation, &split.test}) {
    std::ranges::sort(*facts, {}, key);
    facts->erase(std::ranges::unique(*facts, {}, key).begin(), facts->end());
  }
  split.description = fmt::format("linked pairs drawn {}; all the triples between two nodes stay together",
                                  fmt::join(shares, ":"));
}

}  // namespace

std::array<std::string, 3> TripleSplit::names_of(const Fact& fact) const {
  const int64_t unseen = fact.relation - std::ssize(messages.relations);
  const Relation stranger{unseen >= 0 ? unseen_relations[unseen] : ""};
  const Relation& relation = unseen >= 0 ? stranger : messages.relations[fact.relation];
  const auto id = [&](int32_t type, int32_t node) {
    const NodeType& seen = messages.node_types[type];
    return node < seen.count ? seen.id(node) : unseen_ids[type][node - seen.count];
  };
  return {id(relation.from, fact.head), relation.name, id(relation.to, fact.tail)};
}

TripleSplit split_triples(const Graph& graph, const std::string& link, const std::array<double, 3>& shares,
                          uint64_t seed) {
  const std::vector<bool> targets = target_relations(graph, link);
  TripleSplit split{graph};
  split.messages.held_out.reset();
  for (NodeType& type : split.messages.node_types) type.labels.reset();
  if (!graph.held_out || !has_own_triples(graph)) {
    for (int32_t relation = 0; relation < std::ssize(graph.relations); ++relation) {
      if (targets[relation] && has_own_split(graph, relation)) {
        const Relation& own = graph.relations[relation];
        throw InputError("{0}: {1} has held-out files of its own; predict it alone, with --link {1}",
                         graph.name, own.family.empty() ? own.name : own.family);
      }
    }
    draw_triple_split(graph, targets, shares, seed, split);
    return split;
  }
  split.validation = graph.held_out->validation;
  split.test = graph.held_out->test;
  split.unseen_ids = {graph.held_out->unseen_entities};
  split.unseen_relations = graph.held_out->unseen_relations;
  split.description = "the data's own";
  const auto is_other = [&](const Fact& fact) {
    return !link.empty() && (fact.relation >= std::ssize(targets) || !targets[fact.relation]);
  };
  std::erase_if(split.validation, is_other);
  std::erase_if(split.test, is_other);
  return split;
}

TripleSplit triples_of(const std::vector<LinkSplit>& splits) {
  const LinkSplit& first = splits.front();
  TripleSplit triples{.messages = first.messages,
                      .unseen_ids = first.unseen_ids,
                      .undirected = true,
                      .description = first.description};
  for (const LinkSplit& split : splits) {
    const auto add = [&](const Pairs& pairs, std::vector<Fact>& facts) {
      for (int64_t pair = 0; pair < pairs.size(); ++pair)
        facts.push_back({pairs.from[pair], split.relation, pairs.to[pair]});
    };
    add(split.validation.positives, triples.validation);
    add(split.test.positives, triples.test);
  }
  return triples;
}

}  // namespace metafuse
