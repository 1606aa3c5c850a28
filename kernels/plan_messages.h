// Sorts a relational convolution's edges into the lists that its two passes sweep. A message is computed once
// for each (relation, source) pair that occurs, and then summed along the edges.
#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// As an edge, it carries a message from the head to the tail.
struct Triple {
  int32_t head = 0, relation = 0, tail = 0;
};

/// What a message is divided by: its target's number of edges under that relation, or in all, or nothing.
enum class Normaliser : std::uint8_t { relation, degree, none };

/// The arrays of a Csr that an operation fills. Unused entries keep their values.
struct CsrArrays {
  View<int64_t> offsets;     ///< One more than there are rows. Rows past those in use are empty.
  View<int32_t> neighbours;  ///< As many as there are edges.

  MF_HOST_DEVICE int32_t rows() const { return static_cast<int32_t>(offsets.size - 1); }
};

/// Pairs are numbered by relation and then source. Every list ascends, and an edge that repeats is listed
/// again. It may run inside a recorded epoch.
struct PlanMessages {
  View<const Triple> edges;  ///< In any order; fewer than 2^31.
  Normaliser normaliser = Normaliser::relation;

  CsrArrays pairs;               ///< Relation → the sources of its pairs.
  View<int32_t> pair_relations;  ///< As many as there are edges.
  CsrArrays by_source;           ///< Source → its pairs.
  CsrArrays by_pair;             ///< Pair → its edges' targets. It has as many rows as there are edges.
  CsrArrays by_target;           ///< Target → its edges' pairs.
  View<float> by_pair_scales, by_target_scales;  ///< Each edge's factor, in the order of those two lists.

  /// An edge's factor, once `pairs` and `by_target` are complete.
  MF_HOST_DEVICE float scale(int32_t relation, int32_t target) const {
    if (normaliser == Normaliser::none) return 1;
    EdgeRange counted{by_target.offsets[target], by_target.offsets[target + 1]};
    if (normaliser == Normaliser::relation) {
      counted = {first_from(counted, pairs.offsets[relation]),
                 first_from(counted, pairs.offsets[relation + 1])};
    }
    return 1 / static_cast<float>(counted.end - counted.begin);
  }

  MF_HOST_DEVICE int64_t first_from(EdgeRange range, int64_t pair) const {
    while (!range.empty()) {
      const int64_t middle = range.begin + (range.end - range.begin) / 2;
      if (by_target.neighbours[middle] < pair) {
        range.begin = middle + 1;
      } else {
        range.end = middle;
      }
    }
    return range.begin;
  }
};

}  // namespace metafuse
