// Sparse graphs as the operations see them, and how long rows are shared out.
#pragma once

#include "kernels/view.h"

namespace metafuse {

struct EdgeRange {
  int64_t begin = 0, end = 0;

  MF_HOST_DEVICE bool empty() const { return begin >= end; }
};

/// Row r's neighbours are neighbours[offsets[r]] up to neighbours[offsets[r + 1]], ascending.
///
/// The edge array is cut at every multiple of `piece_edges`. A row longer than that is swept in two
/// rounds: each piece that starts inside it is summed on its own, then the row sums its lead (the edges
/// before its first cut) and merges the pieces in order. So a hub is spread over the processor, the order
/// of sums is fixed, and nothing but the offsets has to be rebuilt when the edges change.
struct Csr {
  int32_t rows = 0, columns = 0;
  const int64_t* offsets = nullptr;
  View<const int32_t> neighbours;  ///< Its size is a capacity; offsets[rows] edges are in use.
  int32_t piece_edges = 0;         ///< Zero cuts nothing, and spares the first round.

  MF_HOST_DEVICE EdgeRange edges(int64_t row) const { return {offsets[row], offsets[row + 1]}; }
  MF_HOST_DEVICE int64_t degree(int64_t row) const { return offsets[row + 1] - offsets[row]; }
  MF_HOST_DEVICE bool is_cut(int64_t row) const { return piece_edges > 0 && degree(row) > piece_edges; }
  MF_HOST_DEVICE int64_t piece_count() const {
    return piece_edges > 0 ? ceil_div(neighbours.size, piece_edges) : 0;
  }

  /// The row that holds an edge in use.
  MF_HOST_DEVICE int32_t row_of(int64_t edge) const {
    int32_t low = 0;
    for (int32_t high = rows; high - low > 1;) {
      const int32_t middle = low + (high - low) / 2;
      (offsets[middle] <= edge ? low : high) = middle;
    }
    return low;
  }

  struct Piece {
    int32_t row = 0;
    EdgeRange edges;  ///< Empty where the cut falls in no long row.
  };

  MF_HOST_DEVICE Piece piece(int64_t index) const {
    const int64_t begin = index * piece_edges;
    return begin < offsets[rows] ? piece_of_row(row_of(begin), begin) : Piece{};
  }

  MF_HOST_DEVICE Piece piece_of_row(int32_t row, int64_t begin) const {
    if (!is_cut(row)) return {};
    const int64_t row_end = offsets[row + 1];
    return {row, {begin, begin + piece_edges < row_end ? begin + piece_edges : row_end}};
  }

  struct Split {
    EdgeRange lead;  ///< The whole of a row that is not cut; may be empty for one that is.
    int64_t first_piece = 0, end_piece = 0;
  };

  MF_HOST_DEVICE Split split(int64_t row) const {
    const EdgeRange all = edges(row);
    if (!is_cut(row)) return {all};
    const int64_t first = ceil_div(all.begin, piece_edges);
    return {{all.begin, first * piece_edges}, first, ceil_div(all.end, piece_edges)};
  }
};

/// A Csr's edges again, with rows that share most of their neighbours gathered into tiles, so that one load
/// of a neighbour serves them all. A tile has a slot for each neighbour of any of its rows.
struct Tiles {
  static constexpr int32_t kRows = 3;
  static constexpr int32_t kNoRow = -1;

  Csr slots;                      ///< A row for each tile. A slot is neighbour << kRows | its rows' bits.
  const int32_t* rows = nullptr;  ///< kRows for each tile. Every row is in one, and spare places are kNoRow.

  MF_HOST_DEVICE bool empty() const { return rows == nullptr; }
  MF_HOST_DEVICE int32_t row(int64_t tile, int32_t place) const { return rows[tile * kRows + place]; }
  MF_HOST_DEVICE static int32_t neighbour(int32_t slot) { return slot >> kRows; }
  MF_HOST_DEVICE static int32_t places(int32_t slot) { return slot & ((1 << kRows) - 1); }
};

/// The edges into a range of targets, listed from both ends, so that a gradient is gathered and never
/// scattered. Both lists count targets from `first_target`.
struct EdgePlan {
  Csr by_target, by_source;
  int32_t first_target = 0;
  Tiles target_tiles, source_tiles;  ///< Either may be empty. They change a result only by rounding.
};

}  // namespace metafuse
