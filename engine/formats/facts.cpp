#include "engine/formats/facts.h"

#include <algorithm>
#include <tuple>

#include "engine/error.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

bool fact_before(const Fact& a, const Fact& b) {
  return std::tie(a.relation, a.head, a.tail) < std::tie(b.relation, b.head, b.tail);
}

/// The new numbers of one table's names: the dictionary's, then training's, then those only held out.
class NameOrder {
 public:
  enum class Use : std::uint8_t { listed, trained, held_out, none };

  NameOrder(const IdTable& table, std::int32_t listed) : table_(table), uses_(table.size(), Use::none) {
    std::fill_n(uses_.begin(), listed, Use::listed);
  }

  void use(std::int32_t name, Use use) { uses_[name] = std::min(uses_[name], use); }
  void forget(std::int32_t name) { uses_[name] = Use::none; }

  /// Returns each name's new number.
  std::vector<std::int32_t> number(std::vector<std::string>& seen, std::vector<std::string>& unseen) const {
    std::vector<std::int32_t> order;
    for (std::int32_t name = 0; name < table_.size(); ++name) {
      if (uses_[name] != Use::none) order.push_back(name);
    }
    std::ranges::sort(order, [&](std::int32_t a, std::int32_t b) {
      if (uses_[a] != uses_[b]) return uses_[a] < uses_[b];
      return uses_[a] == Use::listed ? a < b : naturally_before(table_[a], table_[b]);
    });
    std::vector<std::int32_t> numbers(uses_.size());
    for (std::int32_t rank = 0; rank < std::ssize(order); ++rank) {
      numbers[order[rank]] = rank;
      (uses_[order[rank]] == Use::held_out ? unseen : seen).emplace_back(table_[order[rank]]);
    }
    return numbers;
  }

 private:
  const IdTable& table_;
  std::vector<Use> uses_;
};

void merge_repeated_facts(std::vector<Fact>& facts, std::string_view part) {
  std::ranges::sort(facts, fact_before);
  const auto repeats =
      std::ranges::unique(facts, [](const Fact& a, const Fact& b) { return !fact_before(a, b); });
  if (!repeats.empty())
    note(fmt::format("{} {} triple(s) repeat another and are merged with it", repeats.size(), part));
  facts.erase(repeats.begin(), repeats.end());
}

void keep_apart(std::vector<Fact>& earlier, std::string_view earlier_part, const std::vector<Fact>& later,
                std::string_view later_part) {
  const std::size_t shared = std::erase_if(
      earlier, [&](const Fact& fact) { return std::ranges::binary_search(later, fact, fact_before); });
  if (shared > 0) {
    note(fmt::format("{0} {1} triple(s) are also {2} triples, and are left out of {2}", shared, later_part,
                     earlier_part));
  }
}

/// Gives `graph` its entities and its empty relations, and the triples their numbers there.
void number_names(NamedFacts& facts, const std::vector<char>& dropped, Graph& graph, HeldOutFacts& held_out) {
  using Use = NameOrder::Use;
  NameOrder entities(facts.entities, facts.listed_entities);
  NameOrder relations(facts.relations, facts.listed_relations);
  for (std::int32_t relation = 0; relation < std::ssize(dropped); ++relation) {
    if (dropped[relation] != 0) relations.forget(relation);
  }
  for (const std::int32_t entity : facts.labelled) entities.use(entity, Use::trained);
  for (std::vector<Fact>* part : {&facts.train, &facts.validation, &facts.test}) {
    std::erase_if(*part, [&](const Fact& fact) { return dropped[fact.relation] != 0; });
    const Use use = part == &facts.train ? Use::trained : Use::held_out;
    for (const Fact& fact : *part) {
      entities.use(fact.head, use);
      entities.use(fact.tail, use);
      relations.use(fact.relation, use);
    }
  }
  NodeType& type = graph.node_types.emplace_back(NodeType{.name = "entity", .count_origin = facts.file});
  std::vector<std::string> relation_names;
  const std::vector<std::int32_t> entity = entities.number(type.ids, held_out.unseen_entities);
  const std::vector<std::int32_t> relation = relations.number(relation_names, held_out.unseen_relations);
  type.count = static_cast<std::int32_t>(type.ids.size());
  for (std::string& name : relation_names)
    graph.relations.push_back({.name = std::move(name), .file = facts.file});
  for (std::vector<Fact>* part : {&facts.train, &facts.validation, &facts.test}) {
    for (Fact& fact : *part) fact = {entity[fact.head], relation[fact.relation], entity[fact.tail]};
  }
}

std::string_view local_name(std::string_view name) { return name.substr(name.find_last_of("/#") + 1); }

}  // namespace

std::vector<char> dropped_names(const std::vector<std::string>& names, const std::vector<std::string>& drop) {
  std::vector<char> dropped(names.size());
  for (const std::string& entry : drop) {
    std::string full = entry;
    if (!std::ranges::contains(names, entry)) {
      std::vector<std::string> matches;
      std::vector<std::string> local_names;
      for (const std::string& name : names) {
        if (local_names.emplace_back(local_name(name)) == entry) matches.push_back(name);
      }
      if (matches.empty()) {
        throw InputError("`drop` lists {}, and no relation has that name; {}", shown(entry),
                         suggestion(entry, local_names));
      }
      if (matches.size() > 1) {
        throw InputError("`drop` lists {}, which may be any of {}; write it in full", shown(entry),
                         listed(matches));
      }
      full = matches[0];
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index] == full) dropped[index] = 1;
    }
  }
  return dropped;
}

Graph knowledge_graph(NamedFacts facts, const std::vector<std::string>& drop) {
  Graph graph;
  HeldOutFacts held_out;
  number_names(facts, dropped_names(facts.relations.strings(), drop), graph, held_out);

  merge_repeated_facts(facts.train, "training");
  merge_repeated_facts(facts.validation, "validation");
  merge_repeated_facts(facts.test, "test");
  keep_apart(facts.validation, "validation", facts.test, "test");
  keep_apart(facts.train, "training", facts.test, "test");
  keep_apart(facts.train, "training", facts.validation, "validation");
  if (facts.train.empty()) {
    throw InputError("{}: no triple is left to train on; give some that are neither held out nor dropped",
                     facts.file);
  }
  for (const Fact& fact : facts.train) {
    graph.relations[fact.relation].from_nodes.push_back(fact.head);
    graph.relations[fact.relation].to_nodes.push_back(fact.tail);
  }
  held_out.validation = std::move(facts.validation);
  held_out.test = std::move(facts.test);
  graph.held_out = std::move(held_out);
  return graph;
}

}  // namespace metafuse
