// From named triples to a knowledge graph, whatever format they came in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/io/id_table.h"

namespace metafuse {

struct NamedFacts {
  IdTable entities, relations;
  /// How many of each a dictionary listed. They come first, and keep their order.
  std::int32_t listed_entities = 0, listed_relations = 0;
  std::vector<Fact> train, validation, test;
  std::vector<std::int32_t> labelled;  ///< Entities that stay in the graph even if no triple has them.
  std::string file;                    ///< The training triples', for messages.

  Fact fact(std::string_view head, std::string_view relation, std::string_view tail) {
    return {entities.add(head), relations.add(relation), entities.add(tail)};
  }
};

/// One node type, `entity`, and a relation for each predicate, less those in `drop`. The order of the triples
/// leaves no trace. Repeats are merged, and a triple of two parts stays only in the later one, with notes.
Graph knowledge_graph(NamedFacts facts, const std::vector<std::string>& drop);

/// For each of `names`, whether `drop` gives it, in full or from its last / or # on. Throws InputError for an
/// entry that gives none of them, or several different ones.
std::vector<char> dropped_names(const std::vector<std::string>& names, const std::vector<std::string>& drop);

}  // namespace metafuse
