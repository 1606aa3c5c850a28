#include "engine/inspect/describe_links.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/graph/metapath.h"
#include "engine/inspect/describe_structure.h"

namespace metafuse {
namespace {

/// A relation gives another away if it joins this share of its held-out pairs, which are not too few, and
/// this share of its own pairs are the other's.
constexpr double kGivenAwayShare = 0.8;
constexpr std::int64_t kFewestGivenAway = 10;

/// Head, tail and relation, ascending, so that the triples of one pair lie together.
using TriplesByPair = std::vector<std::array<std::int32_t, 3>>;

TriplesByPair triples_by_pair(const std::vector<Fact>& facts) {
  TriplesByPair triples;
  triples.reserve(facts.size());
  for (const Fact& fact : facts) triples.push_back({fact.head, fact.tail, fact.relation});
  std::ranges::sort(triples);
  triples.erase(std::ranges::unique(triples).begin(), triples.end());
  return triples;
}

TriplesByPair training_triples(const Graph& graph) {
  std::vector<Fact> facts;
  for (std::int32_t index = 0; index < std::ssize(graph.relations); ++index) {
    const Relation& relation = graph.relations[index];
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge)
      facts.push_back({relation.from_nodes[edge], index, relation.to_nodes[edge]});
  }
  return triples_by_pair(facts);
}

auto triples_joining(const TriplesByPair& triples, std::int32_t head, std::int32_t tail) {
  return std::ranges::equal_range(triples, std::pair(head, tail), {},
                                  [](const auto& triple) { return std::pair(triple[0], triple[1]); });
}

std::int64_t facts_among(const std::vector<Fact>& facts, const TriplesByPair& triples) {
  return std::ranges::count_if(facts, [&](const Fact& fact) {
    return std::ranges::binary_search(triples, std::array{fact.head, fact.tail, fact.relation});
  });
}

void warn_of_given_away(const Graph& graph, const std::vector<Fact>& facts, const TriplesByPair& training,
                        TextReport& report) {
  // By the held-out relation, how many pairs each training relation joins, and whether the other way round.
  std::map<std::int32_t, std::map<std::pair<std::int32_t, bool>, std::int64_t>> joined;
  std::map<std::int32_t, std::int64_t> totals;
  const TriplesByPair held_out = triples_by_pair(facts);
  for (const auto& [head, tail, relation] : held_out) {
    if (relation >= std::ssize(graph.relations)) continue;
    ++totals[relation];
    for (const auto& triple : triples_joining(training, head, tail)) {
      if (triple[2] != relation) ++joined[relation][{triple[2], false}];
    }
    for (const auto& triple : triples_joining(training, tail, head)) ++joined[relation][{triple[2], true}];
  }
  for (const auto& [relation, counts] : joined) {
    const auto [source, count] =
        *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (count < kFewestGivenAway ||
        static_cast<double>(count) < kGivenAwayShare * static_cast<double>(totals[relation]))
      continue;
    const auto [heads, tails] =
        hop_edges(graph, {source.first, source.second ? Direction::backward : Direction::forward});
    std::vector<Fact> guesses;
    guesses.reserve(heads.size());
    for (std::size_t edge = 0; edge < heads.size(); ++edge)
      guesses.push_back({heads[edge], relation, tails[edge]});
    const std::int64_t right = facts_among(guesses, training) + facts_among(guesses, held_out);
    if (static_cast<double>(right) < kGivenAwayShare * static_cast<double>(guesses.size())) continue;
    report.warn(fmt::format("{} of the {} held-out triples of {} can be read off training triples of {}{}",
                            count, totals[relation], graph.relations[relation].name,
                            graph.relations[source.first].name, source.second ? ", reversed" : ""));
  }
}

}  // namespace

void describe_links(const Relation& link, const LinkSplit& split, TextReport& report) {
  const SparseMatrix& edges = split.training_edges;
  std::vector<bool> has_link(edges.columns);
  for (const std::int32_t node : edges.indices) has_link[node] = true;
  std::vector<TextReport::Row> rows;
  for (const auto& [name, part] :
       {std::pair("training", &split.training), std::pair("validation", &split.validation),
        std::pair("test", &split.test)}) {
    std::int64_t cold = 0;
    for (std::int64_t pair = 0; pair < part->positives.size(); ++pair) {
      const std::int32_t from = part->positives.from[pair];
      const std::int32_t to = part->positives.to[pair];
      if (from >= edges.rows || edges.offsets[from] == edges.offsets[from + 1] || to >= edges.columns ||
          !has_link[to])
        ++cold;
    }
    rows.push_back({std::to_string(part->positives.size()), std::to_string(part->negatives.size()),
                    std::to_string(cold), name});
    if (part == &split.test && cold > 0) {
      report.warn(fmt::format("{} of {} test links of {} are cold: one of their nodes has no training link",
                              cold, part->positives.size(), link.name));
    }
  }
  TextReport::heading("Links of " + link.name);
  TextReport::line("split: " + split.description);
  report.table({"links", "negatives", "cold", "part"}, std::move(rows), 3);
  TextReport::line("no link is in two parts");
  for (const std::string& note : split.notes) report.warn(note);
}

void describe_facts(const Graph& graph, const HeldOutFacts& held_out, TextReport& report) {
  if (held_out.validation.empty() && held_out.test.empty()) return;
  const TriplesByPair training = training_triples(graph);
  const std::vector<bool> linked = linked_nodes(graph)[0];
  const auto is_cold = [&](std::int32_t entity) { return entity >= std::ssize(linked) || !linked[entity]; };
  std::vector<TextReport::Row> rows;
  for (const auto& [name, facts] :
       {std::pair("validation", &held_out.validation), std::pair("test", &held_out.test)}) {
    const auto cold = std::ranges::count_if(*facts, [&](const Fact& fact) {
      return is_cold(fact.head) || is_cold(fact.tail) || fact.relation >= std::ssize(graph.relations);
    });
    const auto joined = std::ranges::count_if(*facts, [&](const Fact& fact) {
      return !triples_joining(training, fact.head, fact.tail).empty() ||
             !triples_joining(training, fact.tail, fact.head).empty();
    });
    rows.push_back({std::to_string(facts->size()), std::to_string(joined), std::to_string(cold), name});
    if (cold > 0) {
      report.warn(
          fmt::format("{} of {} {} triples are cold: training has no edge of their head, tail or relation",
                      cold, facts->size(), name));
    }
  }
  TextReport::heading("Held-out triples");
  report.table({"triples", "pair joined", "cold", "part"}, std::move(rows), 2);
  TextReport::line(
      "pair joined: a training triple of any relation joins the same two entities, either way round");
  std::vector<Fact> all = held_out.validation;
  all.insert(all.end(), held_out.test.begin(), held_out.test.end());
  warn_of_given_away(graph, all, training, report);
}

}  // namespace metafuse
