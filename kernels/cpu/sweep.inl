// The schedule of every sweep over edges, and its inner loop.
#if defined(MF_CPU_SWEEP) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_SWEEP
#undef MF_CPU_SWEEP
#else
#define MF_CPU_SWEEP
#endif

#include "kernels/cpu/vectors.inl"
#include "kernels/edges.h"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

inline constexpr int64_t kGroupRows = 64;

/// Rows that are nearly dense take turns at a window of this many neighbours, which meanwhile stays in
/// the second-level cache.
inline constexpr int64_t kWindow = 640;
inline constexpr int64_t kIdsPerLine = 16;

/// What a sweep's Csr lists: nodes and their neighbours, or tiles and their slots.
struct Listing {
  int64_t group_rows = kGroupRows;
  int64_t ids_per_node = 1;
};

inline constexpr Listing kTileListing{kGroupRows / 2, 1 << Tiles::kRows};

inline Blocks row_blocks(const Csr& edges, Listing listing = {}) { return {edges.rows, listing.group_rows}; }

inline bool is_dense(const Csr& edges, Range rows, Listing listing = {}) {
  const int64_t count = edges.offsets[rows.end] - edges.offsets[rows.begin];
  const int64_t nodes = edges.columns / listing.ids_per_node;
  return nodes > 2 * kWindow && count * 10 > rows.size() * nodes;
}

/// The leading edges whose neighbours lie below `limit`. A binary search would wait for lines far ahead.
inline EdgeRange edges_below(const int32_t* ids, EdgeRange edges, int64_t limit) {
  int64_t end = edges.begin;
  while (end + kIdsPerLine <= edges.end && ids[end + kIdsPerLine - 1] < limit) end += kIdsPerLine;
  const int32_t* last_line_end = ids + std::min(edges.end, end + kIdsPerLine);
  return {edges.begin,
          end + std::count_if(ids + end, last_line_end, [limit](int32_t id) { return id < limit; })};
}

/// Sweeps the pieces of long rows and then the rows, as Csr describes, over `sums_size` floats a row.
///   sum(row, edges, sums) overwrites the sums with those of some of a row's edges,
///   merge(sums, later) takes in those of later edges, and
///   finish(row, sums, block) ends a row of one of the row_blocks.
template <class Sum, class Merge, class Finish>
void sweep(Context& context, const Csr& edges, int64_t sums_size, const Sum& sum, const Merge& merge,
           const Finish& finish, Listing listing = {}) {
  const Matrix<float> piece_sums = context.scratch_rows(edges.piece_count(), sums_size);
  context.parallel_for(edges.piece_count(), [&](int64_t index, int /*worker*/) {
    const Csr::Piece piece = edges.piece(index);
    if (!piece.edges.empty()) sum(piece.row, piece.edges, piece_sums.row(index));
  });
  const auto end_row = [&](int64_t row, float* sums, int64_t block) {
    const Csr::Split split = edges.split(row);
    for (int64_t piece = split.first_piece; piece < split.end_piece; ++piece)
      merge(sums, piece_sums.row(piece));
    finish(row, sums, block);
  };
  const auto sum_by_windows = [&](Range rows, Matrix<float> sums, float* later) {
    EdgeRange left[kGroupRows];
    for (int64_t i = 0; i < rows.size(); ++i) left[i] = edges.split(rows.begin + i).lead;
    const int32_t* ids = edges.neighbours.data;
    const int64_t width = kWindow * listing.ids_per_node;
    for (int64_t window = 0; window < edges.columns; window += width) {
      for (int64_t i = 0; i < rows.size(); ++i) {
        const EdgeRange inside = edges_below(ids, left[i], window + width);
        // The rows' lists are too many for the hardware's prefetcher to follow.
        const EdgeRange next = left[(i + 1) % rows.size()];
        const int64_t ahead = std::min(next.end, next.begin + (inside.end - inside.begin) + 2 * kIdsPerLine);
        for (int64_t edge = next.begin; edge < ahead; edge += kIdsPerLine) __builtin_prefetch(ids + edge);
        left[i].begin = inside.end;
        if (window > 0 && inside.empty()) continue;
        sum(rows.begin + i, inside, window == 0 ? sums.row(i) : later);
        if (window > 0) merge(sums.row(i), later);
      }
    }
  };

  const Matrix<float> worker_sums = context.scratch_rows(context.threads() * (kGroupRows + 1), sums_size);
  const Blocks blocks = row_blocks(edges, listing);
  context.parallel_for(blocks.count(), [&](int64_t block, int worker) {
    const Matrix<float> sums = worker_sums.slice(worker * (kGroupRows + 1), kGroupRows + 1);
    const Range all = blocks[block];
    for (int64_t first = all.begin; first < all.end; first += listing.group_rows) {
      const Range rows{first, std::min(all.end, first + listing.group_rows)};
      const bool windowed = is_dense(edges, rows, listing);
      if (windowed) sum_by_windows(rows, sums, sums.row(kGroupRows));
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        if (!windowed) sum(row, edges.split(row).lead, sums.data);
        end_row(row, windowed ? sums.row(row - first) : sums.data, block);
      }
    }
  });
}

/// The merge of plain sums.
inline auto adding(int64_t size) {
  return [size](float* sums, const float* later) {
    for (int64_t c = 0; c < size; c += kLanes) add_to(sums + c, load(later + c));
  };
}

/// The neighbours of a stretch of edges, and where their rows lie.
struct Neighbours {
  const int32_t* ids;
  int64_t count;
  const float* rows;
  int64_t stride;

  /// How many ids may be read from `ids` on, past this row's too; zero where rows need no fetching ahead.
  int64_t readable = 0;

  HWY_INLINE const float* row(int64_t index) const { return rows + ids[index] * stride; }

  /// Short rows end before the processor has looked far enough ahead by itself.
  HWY_INLINE void fetch_ahead(int64_t index, int64_t column, int64_t floats) const {
    constexpr int64_t kEdgesAhead = 8;
    if (index + kEdgesAhead < readable) prefetch_row(row(index + kEdgesAhead) + column, floats);
  }
};

HWY_INLINE Neighbours neighbours_in(const Csr& edges, EdgeRange range, const float* rows, int64_t stride) {
  const int64_t readable = is_dense(edges, {0, edges.rows}) ? 0 : edges.offsets[edges.rows] - range.begin;
  return {edges.neighbours.data + range.begin, range.end - range.begin, rows, stride, readable};
}

/// Sums weight(k) · (neighbour k's row) into `Count` vectors, which lie `step` floats apart from `column` on.
template <int Count, class Weight>
HWY_INLINE void gather(const Neighbours& neighbours, int64_t column, int64_t step, const Weight& weight,
                       float* sums, Write write) {
  Value totals[Count];
  for (int64_t k = 0; k < neighbours.count; ++k) {
    const float* row = neighbours.row(k) + column;
    const Value factor = weight(k);
    for (int v = 0; v < Count; ++v) totals[v] = multiply_add(factor, load(row + v * step), totals[v]);
  }
  for (int v = 0; v < Count; ++v) write_to(sums + column + v * step, totals[v], write);
}

/// out[row] = finish(row, column, Σ weight(edge) · x[neighbour]).
template <class Weight, class Finish>
void sweep_weighted(Context& context, const Csr& edges, Matrix<const float> x, const Weight& weight,
                    Matrix<float> out, const Finish& finish) {
  const int64_t stride = x.stride();
  sweep(
      context, edges, stride,
      [&](int64_t /*row*/, EdgeRange range, float* sums) {
        const Neighbours neighbours = neighbours_in(edges, range, x.data, stride);
        for_register_runs(stride / kLanes, [&](auto count, int64_t first) {
          gather<count()>(
              neighbours, first * kLanes, kLanes,
              [&](int64_t k) {
                neighbours.fetch_ahead(k, first * kLanes, count() * kLanes);
                return Value(weight(range.begin + k));
              },
              sums, Write::assign);
        });
      },
      adding(stride),
      [&](int64_t row, const float* sums, int64_t /*block*/) {
        for (int64_t c = 0; c < stride; c += kLanes) store(out.row(row) + c, finish(row, c, load(sums + c)));
      });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
