// Samples a node's metapath neighbours while walking, at a cost set by the cap and not by the hubs it meets.
#pragma once

#include <algorithm>

#include "kernels/reach.h"

namespace metafuse {

/// A walk carries at most `beam` nodes from hop to hop. Where a hop offers more edges than that, one is
/// drawn from each of `beam` equal stretches of them. The last frontier is thinned to the cap, uniformly.
/// So a node whose every hop fits the beam gets a uniform sample, or its whole set if that fits the cap;
/// past that, a neighbour's chance grows with the number of paths to it.
class ReachSampler {
 public:
  /// `hops` stands for reach.hops, in memory that the caller's processor can read.
  ReachSampler(const Reach& reach, const Csr* hops)
      : hops_(hops),
        hop_count_(static_cast<int32_t>(reach.hops.size())),
        cap_(reach.cap),
        keep_start_(reach.keep_start),
        random_(reach.random) {
    int64_t most_edges = 1;
    for (const Csr& hop : reach.hops) most_edges = std::max(most_edges, hop.neighbours.size);
    beam_ = std::min(kBeamPerCap * cap_ + kSpareBeam, most_edges);
  }

  MF_HOST_DEVICE int64_t scratch_size() const { return 2 * beam_; }

  /// The sample, ascending, somewhere inside `scratch`.
  MF_HOST_DEVICE View<int32_t> sample(int32_t start, int32_t* scratch) const {
    const RandomWords keys = random_.draw(Purpose::neighbour_sample, start);
    View<int32_t> frontier{scratch, 1};
    frontier[0] = start;
    for (int32_t hop = 0; hop < hop_count_; ++hop) {
      int32_t* other_half = frontier.data == scratch ? scratch + beam_ : scratch;
      frontier = sorted_set(step(hops_[hop], frontier, hash_word(keys.v[0], hop), other_half));
    }
    frontier = thin(frontier, keys.v[1]);
    if (keep_start_ && !frontier.empty()) frontier = with_start(frontier, start, keys.v[2]);
    return frontier;
  }

 private:
  static constexpr int64_t kBeamPerCap = 2;
  static constexpr int64_t kSpareBeam = 32;

  MF_HOST_DEVICE View<int32_t> step(const Csr& hop, View<int32_t> from, uint32_t key, int32_t* to) const {
    int64_t offered = 0;
    for (int64_t i = 0; i < from.size; ++i) offered += hop.degree(from[i]);
    const int64_t taken = offered < beam_ ? offered : beam_;
    if (taken == 0) return {to, 0};
    const int64_t stretch = offered / taken;
    const int64_t longer = offered % taken;
    int64_t node = 0;
    int64_t passed = 0;  // Edges of the frontier nodes before `node`.
    int64_t begin = 0;
    int64_t carry = 0;
    // The stretches differ in length by one, so they start at a random edge, to favour none.
    const auto turn = static_cast<int64_t>(hash_word(~key, 0) * 0x1p-32 * static_cast<double>(offered));
    for (int64_t i = 0; i < taken; ++i) {
      carry += longer;
      const int64_t length = stretch + (carry >= taken ? 1 : 0);
      if (carry >= taken) carry -= taken;
      int64_t pick =
          turn + begin + word_below(hash_word(key, static_cast<uint32_t>(i)), static_cast<uint32_t>(length));
      if (pick >= offered) pick -= offered;
      if (pick < passed) node = passed = 0;
      while (pick >= passed + hop.degree(from[node])) passed += hop.degree(from[node++]);
      to[i] = hop.neighbours[hop.offsets[from[node]] + pick - passed];
      begin += length;
    }
    return {to, taken};
  }

  /// Selection sampling, which keeps the order.
  MF_HOST_DEVICE View<int32_t> thin(View<int32_t> nodes, uint32_t key) const {
    int64_t kept = 0;
    for (int64_t i = 0; i < nodes.size; ++i) {
      const uint32_t word = hash_word(key, static_cast<uint32_t>(i));
      if (word_below(word, static_cast<uint32_t>(nodes.size - i)) < cap_ - kept) nodes[kept++] = nodes[i];
    }
    return nodes.slice(0, kept);
  }

  MF_HOST_DEVICE static View<int32_t> with_start(View<int32_t> nodes, int32_t start, uint32_t word) {
    for (int64_t i = 0; i < nodes.size; ++i) {
      if (nodes[i] == start) return nodes;
    }
    nodes[word_below(word, static_cast<uint32_t>(nodes.size))] = start;
    return sorted_set(nodes);
  }

  /// Shell sort: one CUDA thread can run it, and the input is a few sorted runs.
  MF_HOST_DEVICE static View<int32_t> sorted_set(View<int32_t> nodes) {
    int64_t gap = 1;
    while (gap < nodes.size / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
      for (int64_t i = gap; i < nodes.size; ++i) {
        const int32_t node = nodes[i];
        int64_t slot = i;
        for (; slot >= gap && nodes[slot - gap] > node; slot -= gap) nodes[slot] = nodes[slot - gap];
        nodes[slot] = node;
      }
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < nodes.size; ++i) {
      if (kept == 0 || nodes[kept - 1] != nodes[i]) nodes[kept++] = nodes[i];
    }
    return nodes.slice(0, kept);
  }

  const Csr* hops_;
  int32_t hop_count_, cap_;
  bool keep_start_;
  RandomSource random_;
  int64_t beam_ = 0;
};

}  // namespace metafuse
