// The order in which a sweep visits the pieces of long rows. Pieces that start at nearby neighbours go
// together, so a block's gathers hit its first-level cache where a graph is dense.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/edges.h"

namespace metafuse::gpu {

struct alignas(8) PieceVisit {
  int32_t piece, row;
};

/// It changes only the speed, and so stays right if the edges change after it is made.
struct PiecePlan {
  const PieceVisit* visits = nullptr;  ///< Null visits the pieces as they lie.

  /// Sets `piece` to the one for this turn, and returns its index.
  __device__ int64_t find(const Csr& edges, int64_t turn, Csr::Piece& piece) const {
    const PieceVisit visit = visits == nullptr ? PieceVisit{static_cast<int32_t>(turn), 0} : visits[turn];
    const int64_t begin = int64_t{visit.piece} * edges.piece_edges;
    const EdgeRange guess = edges.edges(visit.row);
    piece = guess.begin <= begin && begin < guess.end ? edges.piece_of_row(visit.row, begin)
                                                      : edges.piece(visit.piece);
    return visit.piece;
  }
};

/// Only recorded work repeats often enough to repay a plan. Its first run makes the plan, and its graph keeps
/// it.
PiecePlan plan_pieces(Device& device, const Csr& edges);

}  // namespace metafuse::gpu
