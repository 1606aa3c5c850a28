// One training step on a knowledge graph, drawn on the device.
#pragma once

#include "kernels/gather_rows.h"
#include "kernels/math/random.h"
#include "kernels/plan_messages.h"

namespace metafuse {

/// Where a relation's two directions are, among those of a convolution, and the node types at its ends.
struct RelationEnds {
  int32_t forward = 0, inverse = 0, head_type = 0, tail_type = 0;
};

/// Draws `sample.size` different triples, and numbers their entities from zero in the order of their ids.
/// Every output is in those numbers. It may run inside a recorded epoch.
struct SampleTriples {
  View<const Triple> triples;  ///< At least as many as are drawn, and fewer than 2^31.
  View<const RelationEnds> relations;
  View<const int32_t> type_starts;  ///< Each node type's first entity, and then the number of entities.
  RandomSource random;
  const int32_t* step = nullptr;

  View<Triple> sample;  ///< sample[i] is triples[drawn(i)], renumbered.
  /// Entries 2i and 2i + 1 are sample[i] forwards and inverted, for as many as there is room for.
  View<Triple> edges;
  /// corruptions.size / sample.size for each triple in turn: an entity that replaces the tail, or the
  /// complement (~) of one that replaces the head.
  View<int32_t> corruptions;
  View<int32_t> entities;  ///< Number → entity, and then kNoRow. It has room for any draw.
  View<int32_t> numbers;   ///< Entity → number, or kNoRow.
  int32_t* entity_count = nullptr;

  MF_HOST_DEVICE RandomWords keys() const { return random.draw(Purpose::triple_sample, *step); }

  /// A Feistel network permutes the numbers below a power of four, and is applied until one is in range.
  MF_HOST_DEVICE int32_t drawn(const RandomWords& step_keys, int64_t index) const {
    uint32_t bits = 4;  // Six rounds do not mix narrower halves evenly.
    while ((int64_t{1} << (2 * bits)) < triples.size) ++bits;
    const uint32_t mask = (1U << bits) - 1;
    auto value = static_cast<uint32_t>(index);
    do {
      uint32_t left = value >> bits;
      uint32_t right = value & mask;
      for (uint32_t round = 0; round < 3; ++round) {
        left ^= hash_word(step_keys.v[0] + round, right) & mask;
        right ^= hash_word(step_keys.v[1] + round, left) & mask;
      }
      value = left << bits | right;
    } while (value >= triples.size);
    return static_cast<int32_t>(value);
  }

  /// Writes all that comes of one drawn triple. `before[e]` counts the step's entities below e, for every
  /// entity and one more.
  MF_HOST_DEVICE void write_triple(const RandomWords& step_keys, int64_t index, const int64_t* before) const {
    const Triple triple = triples[drawn(step_keys, index)];
    const RelationEnds ends = relations[triple.relation];
    const auto head = static_cast<int32_t>(before[triple.head]);
    const auto tail = static_cast<int32_t>(before[triple.tail]);
    sample[index] = {head, triple.relation, tail};
    if (2 * index < edges.size) {
      edges[2 * index] = {head, ends.forward, tail};
      edges[2 * index + 1] = {tail, ends.inverse, head};
    }
    const int64_t each = corruptions.size / sample.size;
    const uint32_t key = hash_word(step_keys.v[2], static_cast<uint32_t>(index));
    for (int64_t k = 0; k < each; ++k) {
      const uint32_t word = hash_word(key, static_cast<uint32_t>(k));
      const bool replaces_head = (word & 1U) != 0;
      const int32_t type = replaces_head ? ends.head_type : ends.tail_type;
      const int64_t first = before[type_starts[type]];
      const auto choices = static_cast<uint32_t>(before[type_starts[type + 1]] - first);
      const auto entity = static_cast<int32_t>(first + word_below(word, choices));
      corruptions[index * each + k] = replaces_head ? ~entity : entity;
    }
  }
};

}  // namespace metafuse
