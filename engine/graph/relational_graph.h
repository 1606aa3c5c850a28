// A graph as R-GCN sees it: the nodes of all types in one numbering, and each relation beside its inverse.
#pragma once

#include <span>

#include "engine/graph/graph.h"
#include "kernels/sample_triples.h"

namespace metafuse {

class RelationalGraph {
 public:
  struct Incoming {
    int32_t source = 0, relation = 0;
  };

  /// Repeated edges count once. A graph that lists every edge both ways needs no inverses.
  explicit RelationalGraph(const Graph& graph, bool with_inverses = true);

  int32_t nodes() const { return type_starts_.back(); }
  int32_t first_node(int32_t type) const { return type_starts_[type]; }
  /// The directed relations are numbered by the type that they leave, which makes each type's a range.
  int32_t relations() const { return relation_starts_.back(); }
  int32_t first_relation(int32_t type) const { return relation_starts_[type]; }
  /// One for each of the Graph's relations.
  const std::vector<RelationEnds>& ends() const { return ends_; }

  /// By relation, then source.
  std::span<const Incoming> into(int32_t node) const {
    return std::span(incoming_).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }

  /// The edges forwards, under the Graph's relation numbers.
  std::vector<Triple> triples() const;

  /// Some nodes of a type, or all of them, in this numbering.
  std::vector<int32_t> nodes_of(int32_t type, std::span<const int32_t> within_type) const;
  std::vector<int32_t> nodes_of(int32_t type) const;
  /// The part of an ascending list that has a type.
  std::span<const int32_t> part_of(std::span<const int32_t> nodes, int32_t type) const;

 private:
  void number_relations(const Graph& graph, bool with_inverses);

  std::vector<int32_t> type_starts_{0}, relation_starts_{0};
  std::vector<RelationEnds> ends_;
  std::vector<int64_t> offsets_;
  std::vector<Incoming> incoming_;
};

}  // namespace metafuse
