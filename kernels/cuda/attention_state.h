// How attention lays out what it keeps per node.
//
// A lane owns a slice: eight dimensions of one head. So each edge's weight is computed where it is used,
// dot products stay inside a lane, and the sweeps need no shuffle. At 8 heads of 8, a row is 8 lanes and a
// warp sweeps 4 rows. A wider head takes more lanes, each of which computes the same weights.
#pragma once

#include "kernels/attention.h"
#include "kernels/cuda/floats.h"

namespace metafuse::gpu {

inline constexpr int32_t kSliceDims = 2 * kQuad;
using Slice = Floats<kSliceDims>;

/// Lane l belongs to head l % heads, as column c does.
struct HeadLayout {
  int32_t heads = 1, columns = 0, lanes = 0;

  static HeadLayout of(int32_t columns, int32_t heads) {
    return {heads, columns, static_cast<int32_t>(ceil_div(columns / heads, kSliceDims)) * heads};
  }

  /// It is `columns` or more where the head's last slice is not full.
  __device__ int32_t column(int32_t lane, int32_t dim) const {
    return (lane / heads * kSliceDims + dim) * heads + lane % heads;
  }

  __device__ Slice gather(const float* row, int32_t lane) const {
    Slice slice{};
    for (int32_t k = 0; k < kSliceDims; ++k) {
      if (column(lane, k) < columns) slice[k] = row[column(lane, k)];
    }
    return slice;
  }

  __device__ void scatter(const Slice& slice, float* row, int32_t lane) const {
    for (int32_t k = 0; k < kSliceDims; ++k) {
      if (column(lane, k) < columns) row[column(lane, k)] = slice[k];
    }
  }

  __device__ Slice drop(Slice slice, const DropoutMask& mask, int64_t node, int32_t lane) const {
    const uint32_t row_word = mask.row_word(node);
    for (int32_t k = 0; k < kSliceDims; ++k) {
      slice[k] = select(mask.keeps(row_word * mask.column_word(column(lane, k))), slice[k] * mask.scale, 0);
    }
    return slice;
  }
};

/// first + rows · row_size, in the one instruction that an unsigned 32-bit product of bytes takes. Signed
/// 64-bit indexing takes six, which made addresses a third of a sweep's instructions.
template <class T>
__device__ const T* skip_rows(const T* first, int64_t rows, int32_t row_size) {
  const auto row_bytes = static_cast<uint32_t>(row_size * sizeof(T));
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) +
                                    uint64_t{static_cast<uint32_t>(rows)} * row_bytes);
}

/// Slices stored as [node][half][lane] quads, so that a row's lanes load whole cache lines, 16 bytes each.
struct Slices {
  Quad* data = nullptr;
  int32_t lanes = 0;

  MF_HOST_DEVICE static int64_t quads_per_node(int32_t lanes) { return int64_t{2} * lanes; }

  __device__ Slice load(int64_t node, int32_t lane) const {
    const Quad* place = data + lane;
    const Quad low = *skip_rows(place, node, 2 * lanes);
    const Quad high = *skip_rows(place + lanes, node, 2 * lanes);
    return {{low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]}};
  }

  __device__ void store(int64_t node, int32_t lane, const Slice& slice) const {
    Quad* place = data + lane + node * quads_per_node(lanes);
    place[0] = {{slice[0], slice[1], slice[2], slice[3]}};
    place[lanes] = {{slice[4], slice[5], slice[6], slice[7]}};
  }
};

/// What an edge needs of its source and head, besides x.
struct alignas(8) SourceScore {
  float score;
  uint32_t dropout_word;  ///< The source's times the head's.
};

struct alignas(16) RowSoftmax {
  float largest;
  float inverse_total;  ///< Zero for a row with no source.
  float sloped_total;   ///< Q = Σ p k, with k LeakyReLU's slope.
  float unused;         ///< Makes it one 16-byte store.
};

/// Arrays of scalars are indexed by node · heads + head.
struct AttentionState {
  HeadLayout layout;
  DropoutMask* edge_mask = nullptr;  ///< Drawn once, to spare each sweeping thread the generator.
  Slices x;                          ///< The features after dropout.
  SourceScore* source_scores = nullptr;
  float* target_scores = nullptr;  ///< Null, like `sloped_sums`, where there is no a_target.
  RowSoftmax* softmax = nullptr;
  Slices sums;         ///< The output before ELU.
  Slices sloped_sums;  ///< P = Σ p m k x.
  int64_t size = 0;    ///< In floats.

  /// With no memory, only the size is of use.
  static AttentionState of(const AttentionSubgraph& subgraph, int32_t heads, float* memory) {
    AttentionState state{HeadLayout::of(subgraph.features.columns, heads)};
    const int32_t lanes = state.layout.lanes;
    const int64_t sources = subgraph.features.rows;
    const int64_t targets = subgraph.edges.by_target.rows;
    const int64_t quads_per_node = Slices::quads_per_node(lanes);
    state.x = {state.carve<Quad>(memory, sources * quads_per_node), lanes};
    state.sums = {state.carve<Quad>(memory, targets * quads_per_node), lanes};
    if (!subgraph.a_target.empty()) {
      state.sloped_sums = {state.carve<Quad>(memory, targets * quads_per_node), lanes};
      state.target_scores = state.carve<float>(memory, targets * heads);
    }
    state.source_scores = state.carve<SourceScore>(memory, sources * heads);
    state.softmax = state.carve<RowSoftmax>(memory, targets * heads);
    state.edge_mask = state.carve<DropoutMask>(memory, 1);
    return state;
  }

  __device__ int64_t index(int64_t node, int32_t head) const { return node * layout.heads + head; }
  __device__ bool scores_targets() const { return target_scores != nullptr; }
  __device__ float target_score(int64_t target, int32_t head) const {
    return scores_targets() ? target_scores[index(target, head)] : 0;
  }

 private:
  template <class T>
  T* carve(float* memory, int64_t count) {
    T* first = memory == nullptr ? nullptr : reinterpret_cast<T*>(memory + size);
    size += padded(count * static_cast<int64_t>(sizeof(T)) / 4);
    return first;
  }
};

/// The target that a source node also is, or -1 if it is none or targets are not scored.
__device__ inline int64_t scored_target(const AttentionSubgraph& subgraph, int64_t source) {
  const int64_t target = source - subgraph.edges.first_target;
  return !subgraph.a_target.empty() && target >= 0 && target < subgraph.edges.by_target.rows ? target : -1;
}

__device__ inline float leaky_slope(float score) { return select(score > 0, 1, kLeakySlope); }

}  // namespace metafuse::gpu
