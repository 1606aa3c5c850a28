// The schedule of every sum over all nodes, in one launch and in an order that the shape alone fixes.
// A block sums a tile of columns over a share of the rows; the last of a tile's blocks to finish sums the
// blocks' results by their index.
//
// Terms is the operation's arguments, with:
//   Total                     zero when value-initialised, with +=
//   Total term(row, column)   called once for each, so it may also write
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
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    const auto last = static_cast<uint32_t>(blocks - 1);
    shared_answer = atomicInc(ticket, last) == last;  // Wraps to zero, ready for the next launch.
    __threadfence();
  }
  __syncthreads();
  return shared_answer;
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
#pragma unroll 4
    for (int64_t row = share * height + y; row < sums.rows; row += int64_t{sums.blocks_per_tile} * height) {
      total += sums.terms.term(row, column);
    }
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
  constexpr int64_t kRowsPerThread = 4;
  std::erase_if(all_sums, [](const Sums& sums) { return sums.columns == 0; });
  for (Sums& sums : all_sums) {
    sums.tile_columns =
        static_cast<int32_t>(std::min<uint32_t>(sums.tile_columns, std::bit_ceil<uint32_t>(sums.columns)));
    const int64_t wanted = ceil_div(sums.rows, kRowsPerThread * kBlockThreads / sums.tile_columns);
    const int64_t blocks = std::max<int64_t>(1, std::min(wanted, kMostBlocksPerSum / sums.tiles()));
    sums.blocks_per_tile = static_cast<int32_t>(blocks);
    sums.block_totals = device.scratch<typename Terms::Total>(sums.tiles() * blocks * sums.tile_columns);
    sums.tickets = device.tickets();
  }
  launch_batches(device, sum_columns<Terms>, all_sums,
                 [](const Sums& sums) { return sums.tiles() * sums.blocks_per_tile * kBlockThreads; });
}

}  // namespace metafuse::gpu
