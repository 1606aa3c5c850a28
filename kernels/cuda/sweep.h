// The schedule of every sum over a node's edges. A thread owns one lane of a row, or of a piece of a long
// row (see Csr), and a row's lanes are neighbours in a warp, so their loads coalesce. No row waits for
// another: one launch sums the pieces, and the next sums each row's lead and merges its pieces in order.
// A row's lanes make the same calls, so they may work as a team.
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
};

template <class Sweep>
struct SweepTask {
  Csr edges;
  int32_t lanes = 0;
  typename Sweep::Job job;
  typename Sweep::Sum* piece_sums = nullptr;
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

// Asking for only two blocks on a multiprocessor leaves registers for a whole group of edges.
template <class Sweep>
__global__ void __launch_bounds__(kBlockThreads, 2)
    sweep_pieces(__grid_constant__ InPlace<Batch<SweepTask<Sweep>>> batch) {
  const SweepTask<Sweep>& task = batch.mine();
  const auto [index, lane] = row_and_lane(task.lanes);
  if (index >= task.edges.piece_count()) return;
  const Csr::Piece piece = task.edges.piece(index);
  if (piece.edges.empty()) return;
  task.piece_sums[thread_index()] = sum_edges(Sweep{task.job, piece.row, lane}, task.edges, piece.edges);
}

template <class Sweep>
__global__ void __launch_bounds__(kBlockThreads, 2)
    sweep_rows(__grid_constant__ InPlace<Batch<SweepTask<Sweep>>> batch) {
  const SweepTask<Sweep>& task = batch.mine();
  const auto [row, lane] = row_and_lane(task.lanes);
  if (row >= task.edges.rows) return;
  const Sweep sweep{task.job, static_cast<int32_t>(row), lane};
  const Csr::Split split = task.edges.split(row);
  typename Sweep::Sum sum = sum_edges(sweep, task.edges, split.lead);
#pragma unroll 4
  for (int64_t piece = split.first_piece; piece < split.end_piece; ++piece) {
    const typename Sweep::Sum later = task.piece_sums[piece * task.lanes + lane];
    sum.merge(later);
  }
  sweep.finish(sum);
}

template <class Sweep>
void run_sweeps(Device& device, std::vector<SweepTask<Sweep>> tasks) {
  using Task = SweepTask<Sweep>;
  std::erase_if(tasks, [](const Task& task) { return task.edges.rows == 0 || task.lanes == 0; });
  const auto piece_threads = [](const Task& task) { return task.edges.piece_count() * task.lanes; };
  const auto row_threads = [](const Task& task) { return int64_t{task.edges.rows} * task.lanes; };
  for (Task& task : tasks) task.piece_sums = device.scratch<typename Sweep::Sum>(piece_threads(task));
  launch_batches(device, sweep_pieces<Sweep>, tasks, piece_threads);
  launch_batches(device, sweep_rows<Sweep>, tasks, row_threads);
}

}  // namespace metafuse::gpu
