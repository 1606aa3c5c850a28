// Runs a Sweep over tiles. A thread owns one lane of all a tile's rows, and loads each slot once for them.
// The Sweep's `load` must not depend on the row, and its `add` must take a TileGroup too.
#pragma once

#include "kernels/cuda/sweep.h"

namespace metafuse::gpu {

/// A group of slots as one of the tile's rows sees it.
template <class Edge>
struct TileGroup {
  Edge edges[kGroupEdges];
  bool is_own[kGroupEdges];

  __device__ bool is_stranger(int32_t k) const { return !is_own[k]; }
  __device__ bool counts(int32_t k) const { return is_own[k]; }
};

template <class Sweep>
class TileSweep {
 public:
  struct Job {
    typename Sweep::Job of_rows;
    Tiles tiles;
  };

  struct Edge {
    typename Sweep::Edge loaded;
    int32_t places;
  };

  struct Sum {
    typename Sweep::Sum of[Tiles::kRows];

    __device__ void merge(const Sum& later) {
      for (int32_t place = 0; place < Tiles::kRows; ++place) of[place].merge(later.of[place]);
    }
  };

  __device__ TileSweep(const Job& job, int32_t tile, int32_t lane)
      : job_(job), tile_(tile), rows_{at(0, lane), at(1, lane), at(2, lane)} {}

  __device__ Edge load(int32_t slot) const {
    return {rows_[0].load(Tiles::neighbour(slot)), Tiles::places(slot)};
  }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& slots) const {
#pragma unroll
    for (int32_t place = 0; place < Tiles::kRows; ++place) {
      TileGroup<typename Sweep::Edge> group;
      for (int32_t k = 0; k < kGroupEdges; ++k) {
        group.edges[k] = slots.edges[k].loaded;
        group.is_own[k] = ((slots.counts(k) ? slots.edges[k].places : 0) & (1 << place)) != 0;
      }
      rows_[place].add(sum.of[place], group);
    }
  }

  __device__ void finish(const Sum& sum) const {
#pragma unroll
    for (int32_t place = 0; place < Tiles::kRows; ++place) {
      if (job_.tiles.row(tile_, place) != Tiles::kNoRow) rows_[place].finish(sum.of[place]);
    }
  }

 private:
  /// A spare place has no edge, so any row may stand in it.
  __device__ Sweep at(int32_t place, int32_t lane) const {
    const int32_t row = job_.tiles.row(tile_, place);
    return {job_.of_rows, row == Tiles::kNoRow ? 0 : row, lane};
  }

  const Job& job_;
  int32_t tile_;
  Sweep rows_[Tiles::kRows];
};

/// Tasks that go by tiles where they have them, and by rows otherwise.
template <class Sweep>
class MixedSweeps {
 public:
  void add(const Csr& edges, const Tiles& tiles, int32_t lanes, const typename Sweep::Job& job) {
    if (tiles.empty()) {
      by_rows_.push_back({edges, lanes, job});
    } else {
      by_tiles_.push_back({tiles.slots, lanes, {job, tiles}});
    }
  }

  void run(Device& device) && {
    run_sweeps(device, std::move(by_tiles_));
    run_sweeps(device, std::move(by_rows_));
  }

 private:
  std::vector<SweepTask<Sweep>> by_rows_;
  std::vector<SweepTask<TileSweep<Sweep>>> by_tiles_;
};

}  // namespace metafuse::gpu
