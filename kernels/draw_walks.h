// Random walks, a batch at a time. Nodes of all types share one numbering here.
#pragma once

#include "kernels/edges.h"
#include "kernels/math/random.h"

namespace metafuse {

inline constexpr int32_t kEndOfWalk = -1;

/// One step of a cycle of steps, such as a metapath that returns to its first type.
struct WalkStep {
  Csr edges;                ///< With rows and columns numbered within their own types.
  int32_t first_token = 0;  ///< The shared number of row 0.
  bool emits = true;        ///< Whether the node that this step leaves is written down.
  int32_t next = 0;         ///< The index of the step that follows.
};

struct WalkStart {
  int32_t node = 0, step = 0;  ///< A row of that step's edges.
};

/// Row r of `tokens` is walk number first_walk + r, which begins at starts[number % starts.size] and visits
/// as many nodes as `tokens` has columns, each a uniform neighbour of the last. A dead end stops it early.
/// What is left of the row is kEndOfWalk; its padding is unspecified.
struct DrawWalks {
  View<const WalkStep> steps;  ///< On the device.
  View<const WalkStart> starts;
  int64_t first_walk = 0;
  RandomSource random;
  Matrix<int32_t> tokens;
  View<uint64_t> visits;  ///< Unless it is empty, each token that is written adds one to its entry.
};

/// A walk in progress, so that a CPU can interleave several.
class RandomWalk {
 public:
  RandomWalk() = default;
  MF_HOST_DEVICE RandomWalk(const DrawWalks& op, int64_t row)
      : at_(op.starts[(op.first_walk + row) % op.starts.size]),
        key_(op.random.draw(Purpose::walks, op.first_walk + row).v[0]),
        out_(op.tokens.row(row)) {}

  /// Called for each position in turn.
  MF_HOST_DEVICE void advance(const DrawWalks& op, int32_t position) {
    out_[position] = kEndOfWalk;
    if (at_.node == kEndOfWalk) return;
    const WalkStep& step = op.steps[at_.step];
    if (step.emits) out_[written_++] = step.first_token + at_.node;
    const EdgeRange edges = step.edges.edges(at_.node);
    const uint32_t choice =
        word_below(hash_word(key_, position), static_cast<uint32_t>(edges.end - edges.begin));
    at_ = {edges.empty() ? kEndOfWalk : step.edges.neighbours[edges.begin + choice], step.next};
  }

  MF_HOST_DEVICE View<const int32_t> tokens() const { return {out_, written_}; }

 private:
  WalkStart at_;
  uint32_t key_ = 0;
  int32_t written_ = 0;
  int32_t* out_ = nullptr;
};

}  // namespace metafuse
