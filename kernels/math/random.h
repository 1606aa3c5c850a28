// Every random number is a function of (seed, purpose, stream, step, element), so no result depends on a
// schedule, a thread count or a back end.
#pragma once

#include <Random123/philox.h>

#include "kernels/view.h"

namespace metafuse {

/// Append only: the values are part of what a seed means.
enum class Purpose : std::uint8_t {
  parameters,
  feature_dropout,
  edge_dropout,
  neighbour_sample,
  split,
  evaluation,
  synthetic_graph,
  walks,
  skip_gram,
  training_negatives,
  evaluation_negatives,
  triple_sample,
};

/// Four independent uniform words.
using RandomWords = r123::Philox4x32::ctr_type;

struct RandomSource {
  uint64_t seed = 0;
  uint32_t stream = 0;  ///< Tells apart the users of one purpose, such as subgraphs.

  MF_HOST_DEVICE RandomWords draw(Purpose purpose, uint64_t element) const {
    const RandomWords counter{{static_cast<uint32_t>(element), static_cast<uint32_t>(element >> 32U), stream,
                               static_cast<uint32_t>(purpose)}};
    return r123::Philox4x32{}(counter, {{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32U)}});
  }
};

/// A cheap uniform word for each id under a key that Philox drew (MurmurHash3's finaliser).
MF_HOST_DEVICE inline uint32_t hash_word(uint32_t key, uint32_t id) {
  uint32_t word = id * 0x9E3779B1U + key;
  word = (word ^ (word >> 16U)) * 0x85EBCA6BU;
  word = (word ^ (word >> 13U)) * 0xC2B2AE35U;
  return word ^ (word >> 16U);
}

/// Maps a uniform word to [0, bound), with a bias below bound / 2^32.
MF_HOST_DEVICE inline uint32_t word_below(uint32_t word, uint32_t bound) {
  return static_cast<uint32_t>((uint64_t{word} * bound) >> 32U);
}

}  // namespace metafuse
