// The schedule of every sum over all nodes, in one launch and in an order that the shape alone fixes.
// A block sums a tile of columns over a share of the rows; the last of a tile's blocks to finish sums the
// blocks' results by their index.
//
// Terms is the operation's arguments, with:
//   Total                     zero when value-initialised, with +=
//   Total term(row, column)   called once for each, so it may also write
//   load(row, column)         optional, for a term that writes: its result is term's third argument, and
//                             several rows are loaded before the first is written
//   finish(column, total)
#pragma once

#include <bit>

#include "kernels/cuda/launch.h"

namespace metafuse::gpu {

inline constexpr int32_t kMostBlocksPerSum = Device::kTickets / kMostJobsPerBatch;

template <class Terms>
struct ColumnSums {
  Terms terms;
  int64_t rows = 0;
  int32_t columns = 0;
  /// Neighbouring threads take this many columns, a power of two, then the next row: choose what coalesces.
  int32_t tile_columns = 16;
  int32_t rows_per_thread = 4;  ///< More where the blocks would be too many. One suits a long term.

  int32_t blocks_per_tile = 0;
  typename Terms::Total* block_totals = nullptr;
  uint32_t* tickets = nullptr;

  int64_t tiles() const { return ceil_div(columns, tile_columns); }
};

template <class Total>
struct BlockTotals {
  Total of_thread[kBlockThreads];
  bool is_last_block;
};

/// The first `tile_columns` threads get the sum of `total` over the threads that share their column.
template <class Total>
__device__ Total sum_over_block(Total total, int32_t tile_columns) {
  constexpr int32_t kFanIn = 16;
  auto& shared = shared_memory<BlockTotals<Total>>();
  const auto thread = static_cast<int32_t>(threadIdx.x);
  for (int32_t live = kBlockThreads; live > tile_columns;) {
    const int32_t next = live / kFanIn > tile_columns ? live / kFanIn : tile_columns;
    if (thread >= next && thread < live) shared.of_thread[thread] = total;
    __syncthreads();
    if (thread < next) {
      for (int32_t other = thread + next; other < live; other += next) total += shared.of_thread[other];
    }
    live = next;
  }
  return total;
}

/// Whether all the other blocks that share the ticket have been here, in which case their writes are visible.
__device__ inline bool arrives_last(uint32_t* ticket, int32_t blocks, bool& shared_answer) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();  // After the barrier it covers the whole block's writes.
    const auto last = static_cast<uint32_t>(blocks - 1);
    shared_answer = atomicInc(ticket, last) == last;  // Wraps to zero, ready for the next launch.
    __threadfence();
  }
  __syncthreads();
  return shared_answer;
}

template <class Terms>
__device__ typename Terms::Total sum_over_rows(const ColumnSums<Terms>& sums, int64_t first_row, int64_t step,
                                               int32_t column) {
  typename Terms::Total total{};
  if constexpr (requires { sums.terms.load(first_row, column); }) {
    constexpr int32_t kGroupRows = 4;
    for (int64_t row = first_row; row < sums.rows; row += kGroupRows * step) {
      decltype(sums.terms.load(row, column)) loaded[kGroupRows];
#pragma unroll
      for (int32_t k = 0; k < kGroupRows; ++k) {
        loaded[k] = sums.terms.load(row + k * step < sums.rows ? row + k * step : row, column);
      }
#pragma unroll
      for (int32_t k = 0; k < kGroupRows; ++k) {
        if (row + k * step < sums.rows) total += sums.terms.term(row + k * step, column, loaded[k]);
      }
    }
  } else {
#pragma unroll 4
    for (int64_t row = first_row; row < sums.rows; row += step) total += sums.terms.term(row, column);
  }
  return total;
}

template <class Terms>
__global__ void __launch_bounds__(kBlockThreads, 2)
    sum_columns(__grid_constant__ InPlace<Batch<ColumnSums<Terms>>> batch) {
  using Total = typename Terms::Total;
  const ColumnSums<Terms>& sums = batch.mine();
  const int32_t width = sums.tile_columns;
  const int32_t height = kBlockThreads / width;
  const int64_t tile = blockIdx.x / sums.blocks_per_tile;
  const int64_t share = blockIdx.x % sums.blocks_per_tile;
  if (tile * width >= sums.columns) return;
  const int32_t x = static_cast<int32_t>(threadIdx.x) % width;
  const int32_t y = static_cast<int32_t>(threadIdx.x) / width;
  const auto column = static_cast<int32_t>(tile * width + x);

  Total total{};
  if (column < sums.columns) {
    total = sum_over_rows(sums, share * height + y, int64_t{sums.blocks_per_tile} * height, column);
  }
  total = sum_over_block(total, width);

  if (sums.blocks_per_tile > 1) {
    Total* block_totals = sums.block_totals + tile * sums.blocks_per_tile * width + x;
    if (y == 0) block_totals[share * width] = total;
    uint32_t* ticket = sums.tickets + int64_t{blockIdx.y} * kMostBlocksPerSum + tile;
    if (!arrives_last(ticket, sums.blocks_per_tile, shared_memory<BlockTotals<Total>>().is_last_block))
      return;
    total = {};
#pragma unroll 4
    for (int64_t block = y; block < sums.blocks_per_tile; block += height) {
      const Total of_block = block_totals[block * width];
      total += of_block;
    }
    total = sum_over_block(total, width);
  }
  if (y == 0 && column < sums.columns) sums.terms.finish(column, total);
}

template <class Terms>
void run_column_sums(Device& device, std::vector<ColumnSums<Terms>> all_sums) {
  using Sums = ColumnSums<Terms>;
  std::erase_if(all_sums, [](const Sums& sums) { return sums.columns == 0; });
  for (Sums& sums : all_sums) {
    sums.tile_columns =
        static_cast<int32_t>(std::min<uint32_t>(sums.tile_columns, std::bit_ceil<uint32_t>(sums.columns)));
    const int64_t wanted = ceil_div(sums.rows, sums.rows_per_thread * kBlockThreads / sums.tile_columns);
    const int64_t blocks = std::max<int64_t>(1, std::min(wanted, kMostBlocksPerSum / sums.tiles()));
    sums.blocks_per_tile = static_cast<int32_t>(blocks);
    sums.block_totals = device.scratch<typename Terms::Total>(sums.tiles() * blocks * sums.tile_columns);
    sums.tickets = device.tickets();
  }
  launch_batches(device, sum_columns<Terms>, all_sums,
                 [](const Sums& sums) { return sums.tiles() * sums.blocks_per_tile * kBlockThreads; });
}

}  // namespace metafuse::gpu
