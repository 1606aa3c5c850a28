// The schedule of every sum over a node's edges. A thread owns one lane of a row, or of a piece of a long
// row (see Csr), and a row's lanes are neighbours in a warp, so their loads coalesce. No row waits for
// another: one launch sums the short rows, the leads and the pieces, and the next merges each long row's in
// order. A row's lanes make the same calls, so they may work as a team.
//
// A Sweep is one thread's view of an operation. It has:
//   Job                     the operation's arguments
//   Sweep{job, row, lane}
//   Edge load(neighbour)    all that an edge reads from memory
//   Sum                     a running result, empty when value-initialised, with merge(later)
//   add(sum, group)
//   finish(sum)             writes the row's result
#pragma once

#include "kernels/cuda/launch.h"
#include "kernels/cuda/piece_plan.h"
#include "kernels/edges.h"

namespace metafuse::gpu {

/// Edges whose loads are all issued before the first is used.
inline constexpr int32_t kGroupEdges = 4;

/// The slots from `size` on repeat the last edge, so that loads need no branch. They must add nothing.
template <class Edge>
struct EdgeGroup {
  Edge edges[kGroupEdges];
  int32_t size;
  int64_t first;  ///< The first edge's place in the Csr.

  /// Whether slot k holds a node that is no neighbour of this row, as in a tile.
  __device__ static bool is_stranger(int32_t /*k*/) { return false; }
  __device__ bool counts(int32_t k) const { return k < size; }
};

template <class Sweep>
struct SweepTask {
  Csr edges;
  int32_t lanes = 0;
  typename Sweep::Job job;

  PiecePlan plan;
  int64_t pieces = 0;
  typename Sweep::Sum* piece_sums = nullptr;
  typename Sweep::Sum* lead_sums = nullptr;

  /// A long row is known by its index or by its first piece, whichever there are fewer of.
  __device__ typename Sweep::Sum& lead_sum(int64_t row, const Csr::Split& split, int32_t lane) const {
    return lead_sums[(edges.rows < pieces ? row : split.first_piece) * lanes + lane];
  }
};

template <class Sweep>
__device__ typename Sweep::Sum sum_edges(const Sweep& sweep, const Csr& edges, EdgeRange range) {
  typename Sweep::Sum sum{};
  if (range.empty()) return sum;
  const int32_t* neighbours = &edges.neighbours[range.begin];
  const auto last = static_cast<uint32_t>(range.end - range.begin - 1);
  int32_t ahead[kGroupEdges];
  for (uint32_t k = 0; k < kGroupEdges; ++k) ahead[k] = neighbours[smaller(k, last)];
  for (uint32_t first = 0; first <= last; first += kGroupEdges) {
    EdgeGroup<typename Sweep::Edge> group;
    group.size = static_cast<int32_t>(smaller<uint32_t>(kGroupEdges, last - first + 1));
    group.first = range.begin + first;
    // The next group's ids are fetched now, so each round waits for memory once and not twice.
    for (uint32_t k = 0; k < kGroupEdges; ++k) {
      group.edges[k] = sweep.load(ahead[k]);
      ahead[k] = neighbours[smaller(first + kGroupEdges + k, last)];
    }
    sweep.add(sum, group);
  }
  return sum;
}

template <class Sweep>
inline constexpr bool kHasLargeSum = sizeof(typename Sweep::Sum) > 128;

// Asking for few blocks on a multiprocessor leaves registers for a whole group of edges.
template <class Sweep>
__global__ void __launch_bounds__(kBlockThreads, kHasLargeSum<Sweep> ? 1 : 2)
    sweep_pieces_and_rows(__grid_constant__ InPlace<Batch<SweepTask<Sweep>>> batch) {
  const auto [task, thread] = batch.my_place();
  const auto [index, lane] = row_and_lane(task.lanes, thread);
  if (index >= task.pieces + task.edges.rows) return;
  Csr::Piece share;
  typename Sweep::Sum* partial_sum = nullptr;
  if (index < task.pieces) {
    const int64_t piece = task.plan.find(task.edges, index, share);
    if (share.edges.empty()) return;
    partial_sum = &task.piece_sums[piece * task.lanes + lane];
  } else {
    const auto row = static_cast<int32_t>(index - task.pieces);
    const Csr::Split split = task.edges.split(row);
    share = {row, split.lead};
    if (split.first_piece < split.end_piece) partial_sum = &task.lead_sum(row, split, lane);
  }
  const Sweep sweep{task.job, share.row, lane};
  const typename Sweep::Sum sum = sum_edges(sweep, task.edges, share.edges);
  if (partial_sum != nullptr) {
    *partial_sum = sum;
  } else {
    sweep.finish(sum);
  }
}

template <class Sweep>
__global__ void __launch_bounds__(kBlockThreads, 1)
    merge_long_rows(__grid_constant__ InPlace<Batch<SweepTask<Sweep>>> batch) {
  using Sum = typename Sweep::Sum;
  constexpr int32_t kLoadedTogether = kHasLargeSum<Sweep> ? 1 : sizeof(Sum) <= 48 ? 8 : 4;
  const auto [task, thread] = batch.my_place();
  const auto [row, lane] = row_and_lane(task.lanes, thread);
  if (row >= task.edges.rows || !task.edges.is_cut(row)) return;
  const Csr::Split split = task.edges.split(row);
  const Sweep sweep{task.job, static_cast<int32_t>(row), lane};
  Sum sum = task.lead_sum(row, split, lane);
  for (int64_t first = split.first_piece; first < split.end_piece; first += kLoadedTogether) {
    Sum later[kLoadedTogether];
#pragma unroll
    for (int32_t k = 0; k < kLoadedTogether; ++k) {
      later[k] = task.piece_sums[smaller(first + k, split.end_piece - 1) * task.lanes + lane];
    }
#pragma unroll
    for (int32_t k = 0; k < kLoadedTogether; ++k) {
      if (first + k < split.end_piece) sum.merge(later[k]);
    }
  }
  sweep.finish(sum);
}

/// A small graph waits for its longest piece. A large one fills the GPU anyway, and then pays for each
/// piece's sum.
inline int32_t suited_piece_edges(const Csr& edges) {
  constexpr int64_t kPiecesThatFill = 1 << 15;
  constexpr int64_t kLongPiece = 256;
  if (edges.piece_edges == 0) return 0;
  const int64_t filling =
      std::min(kLongPiece, edges.neighbours.size / kPiecesThatFill / kGroupEdges * kGroupEdges);
  return std::max(edges.piece_edges, static_cast<int32_t>(filling));
}

template <class Sweep>
void run_sweeps(Device& device, std::vector<SweepTask<Sweep>> tasks) {
  using Task = SweepTask<Sweep>;
  using Sum = typename Sweep::Sum;
  std::erase_if(tasks, [](const Task& task) { return task.edges.rows == 0 || task.lanes == 0; });
  for (Task& task : tasks) {
    task.edges.piece_edges = suited_piece_edges(task.edges);
    task.plan = plan_pieces(device, task.edges);
    task.pieces = task.edges.piece_count();
    task.piece_sums = device.scratch<Sum>(task.pieces * task.lanes);
    task.lead_sums = device.scratch<Sum>(std::min<int64_t>(task.pieces, task.edges.rows) * task.lanes);
  }
  // The longest pieces start first, and short work fills in behind them.
  std::ranges::sort(tasks, std::greater{}, [](const Task& task) { return task.edges.piece_edges; });
  launch_batches(
      device, sweep_pieces_and_rows<Sweep>, tasks,
      [](const Task& task) { return (task.pieces + task.edges.rows) * task.lanes; }, JobOrder::end_to_end);
  std::erase_if(tasks, [](const Task& task) { return task.pieces == 0; });
  launch_batches(
      device, merge_long_rows<Sweep>, tasks,
      [](const Task& task) { return int64_t{task.edges.rows} * task.lanes; }, JobOrder::end_to_end);
}

}  // namespace metafuse::gpu
