#include "engine/graph/relational_graph.h"

#include <algorithm>
#include <numeric>

#include "engine/error.h"

namespace metafuse {

RelationalGraph::RelationalGraph(const Graph& graph, bool with_inverses) {
  int64_t edges = 0;
  for (const Relation& relation : graph.relations) edges += 2 * std::ssize(relation.from_nodes);
  for (const NodeType& type : graph.node_types) {
    if (edges >= INT32_MAX || type.count >= INT32_MAX - nodes()) {
      throw InputError(
          "{}: R-GCN takes fewer than 2^31 nodes and 2^30 edges in all; leave some relations out",
          graph.name);
    }
    type_starts_.push_back(nodes() + type.count);
  }
  number_relations(graph, with_inverses);

  offsets_.resize(int64_t{nodes()} + 1);
  const auto for_each_edge = [&](const auto& visit) {
    for (size_t index = 0; index < graph.relations.size(); ++index) {
      const Relation& relation = graph.relations[index];
      for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
        const int32_t head = first_node(relation.from) + relation.from_nodes[edge];
        const int32_t tail = first_node(relation.to) + relation.to_nodes[edge];
        visit(tail, Incoming{head, ends_[index].forward});
        if (with_inverses) visit(head, Incoming{tail, ends_[index].inverse});
      }
    }
  };
  for_each_edge([&](int32_t target, Incoming) { ++offsets_[target]; });
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  incoming_.resize(offsets_.back());
  for_each_edge([&](int32_t target, Incoming edge) { incoming_[--offsets_[target]] = edge; });

  const auto key = [](Incoming edge) { return int64_t{edge.relation} << 32 | edge.source; };
  auto kept = incoming_.begin();
  for (int32_t node = 0; node < nodes(); ++node) {
    const std::span list(incoming_.begin() + offsets_[node], incoming_.begin() + offsets_[node + 1]);
    offsets_[node] = kept - incoming_.begin();
    std::ranges::sort(list, {}, key);
    for (const Incoming edge : std::span(list.begin(), std::ranges::unique(list, {}, key).begin()))
      *kept++ = edge;
  }
  incoming_.erase(kept, incoming_.end());
  offsets_.back() = std::ssize(incoming_);
}

void RelationalGraph::number_relations(const Graph& graph, bool with_inverses) {
  for (const Relation& relation : graph.relations) ends_.push_back({0, 0, relation.from, relation.to});
  int32_t next = 0;
  for (int32_t type = 0; type < std::ssize(graph.node_types); ++type) {
    for (RelationEnds& relation : ends_) {
      if (relation.head_type == type) relation.forward = next++;
      if (relation.tail_type == type) relation.inverse = with_inverses ? next++ : relation.forward;
    }
    relation_starts_.push_back(next);
  }
}

std::vector<Triple> RelationalGraph::triples() const {
  std::vector<int32_t> forward_of(relations(), -1);
  for (int32_t relation = 0; relation < std::ssize(ends_); ++relation)
    forward_of[ends_[relation].forward] = relation;
  std::vector<Triple> all;
  for (int32_t node = 0; node < nodes(); ++node) {
    for (const Incoming edge : into(node)) {
      if (forward_of[edge.relation] >= 0) all.push_back({edge.source, forward_of[edge.relation], node});
    }
  }
  return all;
}

std::vector<int32_t> RelationalGraph::nodes_of(int32_t type, std::span<const int32_t> within_type) const {
  std::vector<int32_t> numbers(within_type.begin(), within_type.end());
  for (int32_t& node : numbers) node += first_node(type);
  return numbers;
}

std::vector<int32_t> RelationalGraph::nodes_of(int32_t type) const {
  std::vector<int32_t> numbers(first_node(type + 1) - first_node(type));
  std::ranges::iota(numbers, first_node(type));
  return numbers;
}

std::span<const int32_t> RelationalGraph::part_of(std::span<const int32_t> nodes, int32_t type) const {
  return {std::ranges::lower_bound(nodes, first_node(type)),
          std::ranges::lower_bound(nodes, first_node(type + 1))};
}

}  // namespace metafuse
