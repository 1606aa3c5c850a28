#include "engine/graph/two_hop_negatives.h"

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "engine/host_random.h"

namespace metafuse {
namespace {

/// Numbers the nodes of all types together, type after type.
class TwoHopDraw {
 public:
  TwoHopDraw(const Graph& graph, std::int32_t end_type, RandomSource source)
      : end_type_(end_type), random_(source, Purpose::evaluation_negatives) {
    for (const NodeType& type : graph.node_types) firsts_.push_back(firsts_.back() + type.count);
    Pairs steps;
    const auto add = [&](const Relation& relation, const std::vector<std::int32_t>& from,
                         const std::vector<std::int32_t>& to) {
      for (std::size_t edge = 0; edge < from.size(); ++edge) {
        const std::int32_t one = firsts_[relation.from] + from[edge];
        const std::int32_t other = firsts_[relation.to] + to[edge];
        steps.from.insert(steps.from.end(), {one, other});
        steps.to.insert(steps.to.end(), {other, one});
      }
    };
    for (const Relation& relation : graph.relations) {
      add(relation, relation.from_nodes, relation.to_nodes);
      if (relation.held_out) add(relation, relation.held_out->test.from, relation.held_out->test.to);
    }
    steps_ = pattern_of(firsts_.back(), firsts_.back(), steps.from, steps.to);
    reached_from_.assign(firsts_.back(), -1);
  }

  /// Tries random walks for as long as that is less work than listing every walk's end.
  void draw(std::int32_t type, std::int32_t node, std::int64_t wanted, std::vector<NodePair>& pairs) {
    const std::int32_t start = firsts_[type] + node;
    const std::span<const std::int32_t> middles = neighbours(start);
    std::vector<std::int64_t> walks_before{0};
    for (const std::int32_t middle : middles)
      walks_before.push_back(walks_before.back() + std::ssize(ends_beside(middle)));

    const auto keep = [&](std::int32_t end) {
      pairs.push_back({node, end - firsts_[end_type_]});
      --wanted;
    };
    for (std::int64_t tries = walks_before.back() / (std::ssize(middles) + 1); tries > 0 && wanted > 0;
         --tries) {
      const std::int64_t walk = below(walks_before.back());
      const auto middle = std::ranges::upper_bound(walks_before, walk) - walks_before.begin() - 1;
      const std::int32_t end = ends_beside(middles[middle])[walk - walks_before[middle]];
      if (end == start || joined(start, end)) continue;
      // Only the walk through the first common neighbour counts, so that every end is as likely.
      if (std::ranges::none_of(middles.first(middle),
                               [&](std::int32_t earlier) { return joined(end, earlier); }))
        keep(end);
    }
    if (wanted == 0) return;
    const std::vector<std::int32_t> ends = all_ends(start);
    while (wanted > 0 && !ends.empty()) keep(ends[below(std::ssize(ends))]);
  }

 private:
  std::int64_t below(std::int64_t bound) {
    return std::uniform_int_distribution<std::int64_t>(0, bound - 1)(random_);
  }

  std::span<const std::int32_t> neighbours(std::int32_t node) const {
    return {steps_.indices.begin() + steps_.offsets[node], steps_.indices.begin() + steps_.offsets[node + 1]};
  }

  bool joined(std::int32_t one, std::int32_t other) const {
    return std::ranges::binary_search(neighbours(one), other);
  }

  std::span<const std::int32_t> ends_beside(std::int32_t middle) const {
    const std::span<const std::int32_t> all = neighbours(middle);
    return {std::ranges::lower_bound(all, firsts_[end_type_]),
            std::ranges::lower_bound(all, firsts_[end_type_ + 1])};
  }

  std::vector<std::int32_t> all_ends(std::int32_t start) {
    reached_from_[start] = start;
    for (const std::int32_t middle : neighbours(start)) reached_from_[middle] = start;
    std::vector<std::int32_t> ends;
    for (const std::int32_t middle : neighbours(start)) {
      for (const std::int32_t end : ends_beside(middle)) {
        if (std::exchange(reached_from_[end], start) != start) ends.push_back(end);
      }
    }
    return ends;
  }

  std::int32_t end_type_;
  HostRandom random_;
  std::vector<std::int32_t> firsts_{0};  ///< Each type's first node, and then the number of nodes.
  SparseMatrix steps_;
  std::vector<std::int32_t> reached_from_;
};

}  // namespace

std::vector<NodePair> draw_two_hop_negatives(const Graph& graph, const Relation& relation,
                                             const PairSet& positives, RandomSource source) {
  TwoHopDraw draw(graph, relation.to, source);
  std::vector<NodePair> pairs;
  for (auto first = positives.begin(); first != positives.end();) {
    const auto last = std::ranges::upper_bound(first, positives.end(), first->from, {}, &NodePair::from);
    draw.draw(relation.from, first->from, last - first, pairs);
    first = last;
  }
  return pairs;
}

}  // namespace metafuse
