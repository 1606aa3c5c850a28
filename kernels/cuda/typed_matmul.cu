// Each relation's pairs are cut into tiles, so all that a thread holds belongs to one weight. A thread keeps
// a patch of 8 rows by 4 columns of the result in registers, and neighbouring threads take neighbouring
// columns. What they share, they find in the L1 cache.
#include "kernels/aggregate.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/typed_matmul.h"

namespace metafuse::gpu {
namespace {

constexpr int32_t kPatchRows = 8;

/// Relation r's tiles take the slots from offsets[r] / size + r on. That leaves room for all of them, and for
/// one where there are no pairs, so only the capacity decides a launch, and nothing has to be scanned.
struct PairTiles {
  Csr pairs;
  int32_t shift = 0;  ///< A tile's size is 2 to this power.

  struct Tile {
    int32_t relation;
    int64_t number;  ///< Within its relation.
    EdgeRange pairs;
  };

  MF_HOST_DEVICE int64_t slots() const { return (pairs.neighbours.size >> shift) + pairs.rows; }
  __device__ int64_t first_slot(int32_t relation) const {
    return (pairs.offsets[relation] >> shift) + relation;
  }

  __device__ Tile operator[](int64_t slot) const {
    int32_t low = 0;
    for (int32_t high = pairs.rows; high - low > 1;) {
      const int32_t middle = low + (high - low) / 2;
      (first_slot(middle) <= slot ? low : high) = middle;
    }
    const int64_t number = slot - first_slot(low);
    const int64_t begin = pairs.offsets[low] + (number << shift);
    return {low, number, {begin, smaller(begin + (int64_t{1} << shift), pairs.offsets[low + 1])}};
  }
};

/// Where the inputs of four neighbouring output columns are: in one float, in one quad, or apart.
enum class BlockInputs : std::uint8_t { shared, quad, apart };

template <BlockInputs Kind>
class InputsOfQuad {
 public:
  /// How many steps of depth one load holds.
  static constexpr int32_t kSteps = Kind == BlockInputs::shared ? kQuad : 1;

  __device__ InputsOfQuad(int32_t blocks, int32_t quad) : blocks_(blocks) {
    for (int32_t k = 0; k < kQuad; ++k) block_[k] = (quad * kQuad + k) % blocks;
  }

  /// `step` is a multiple of kSteps.
  __device__ Quad load(const float* row, int32_t step) const {
    if (Kind == BlockInputs::shared) return *quads(row + step);
    const float* inputs = row + step * blocks_;
    if (Kind == BlockInputs::quad) return *quads(inputs + block_[0]);
    return {{inputs[block_[0]], inputs[block_[1]], inputs[block_[2]], inputs[block_[3]]}};
  }

  /// sum += factors · the inputs that `loaded` holds for its nth step.
  __device__ static void add(Quad& sum, const Quad& loaded, int32_t nth, const Quad& factors) {
    for (int32_t k = 0; k < kQuad; ++k) sum[k] += loaded[Kind == BlockInputs::shared ? nth : k] * factors[k];
  }

 private:
  int32_t blocks_;
  int32_t block_[kQuad];
};

template <class Kernel>
Kernel kernel_for_blocks(int32_t blocks, Kernel shared, Kernel quad, Kernel apart) {
  if (blocks == 1) return shared;
  return blocks % kQuad == 0 ? quad : apart;
}

MF_HOST_DEVICE PairTiles product_tiles(const Csr& pairs) {
  static_assert(kPatchRows == 1 << 3);
  return {pairs, 3};
}

/// Unless it gathers, row p of x belongs to pair p.
template <BlockInputs Kind>
__global__ void __launch_bounds__(kBlockThreads, 2) multiply_thread_per_patch(TypedMatMul op, bool gathers) {
  using Inputs = InputsOfQuad<Kind>;
  const PairTiles tiles = product_tiles(op.pairs);
  const auto [slot, quad] = row_and_lane(used_quads(op.out.columns));
  if (slot >= tiles.slots()) return;
  const PairTiles::Tile tile = tiles[slot];
  if (tile.pairs.empty()) return;

  const float* rows[kPatchRows];
  for (int32_t i = 0; i < kPatchRows; ++i) {
    const int64_t pair = smaller(tile.pairs.begin + i, tile.pairs.end - 1);
    rows[i] = op.x.row(gathers ? op.pairs.neighbours[pair] : pair);
  }
  const int32_t depth = op.x.columns / op.blocks;
  const Matrix<const float> weight = op.weights.slice(int64_t{tile.relation} * depth, depth);
  const Inputs inputs(op.blocks, quad);
  Quad sums[kPatchRows] = {};
#pragma unroll 1
  for (int32_t step = 0; step < depth; step += Inputs::kSteps) {
    Quad factors[Inputs::kSteps];
    // Past the depth, the inputs are padding.
    for (int32_t n = 0; n < Inputs::kSteps; ++n) {
      factors[n] = quads(weight.row(smaller(step + n, depth - 1)))[quad];
    }
    for (int32_t i = 0; i < kPatchRows; ++i) {
      const Quad loaded = inputs.load(rows[i], step);
      for (int32_t n = 0; n < Inputs::kSteps; ++n) Inputs::add(sums[i], loaded, n, factors[n]);
    }
  }
  for (int32_t i = 0; i < kPatchRows; ++i) {
    if (tile.pairs.begin + i < tile.pairs.end) quads(op.out.row(tile.pairs.begin + i))[quad] = sums[i];
  }
}

void multiply_pairs(Device& device, const TypedMatMul& op, bool gathers) {
  if (op.pairs.rows == 0) return;
  launch(device,
         kernel_for_blocks(op.blocks, multiply_thread_per_patch<BlockInputs::shared>,
                           multiply_thread_per_patch<BlockInputs::quad>,
                           multiply_thread_per_patch<BlockInputs::apart>),
         {product_tiles(op.pairs).slots() * used_quads(op.out.columns)}, op, gathers);
}

/// Each tile's share of its weight's gradient. A first tile's is in the gradient itself.
struct WeightShares {
  PairTiles tiles;
  int32_t depth;
  Matrix<float> d_weights, of_later_tiles;

  MF_HOST_DEVICE int32_t patches() const {
    return static_cast<int32_t>(ceil_div(depth, kPatchRows)) * used_quads(d_weights.columns);
  }

  __device__ Matrix<float> of(int32_t relation, int64_t number) const {
    if (number == 0) return d_weights.slice(int64_t{relation} * depth, depth);
    return of_later_tiles.slice((tiles.first_slot(relation) - relation + number - 1) * depth, depth);
  }
};

template <BlockInputs Kind>
__global__ void __launch_bounds__(kBlockThreads, 2)
    take_shares_thread_per_patch(TypedMatMul op, Matrix<const float> d_out, WeightShares shares) {
  using Inputs = InputsOfQuad<Kind>;
  constexpr int32_t kLoads = kPatchRows / Inputs::kSteps;
  constexpr int32_t kPairsAtOnce = Kind == BlockInputs::shared ? 4 : 1;
  const auto [slot, patch] = row_and_lane(shares.patches());
  if (slot >= shares.tiles.slots()) return;
  const PairTiles::Tile tile = shares.tiles[slot];
  if (tile.pairs.empty() && tile.number > 0) return;
  const int32_t quad = patch % used_quads(d_out.columns);
  const int32_t first_step = patch / used_quads(d_out.columns) * kPatchRows;
  const Inputs inputs(op.blocks, quad);

  Quad sums[kPatchRows] = {};
  if (!tile.pairs.empty()) {
    const int32_t* sources = &op.pairs.neighbours[tile.pairs.begin];
    const auto last = static_cast<int32_t>(tile.pairs.end - tile.pairs.begin - 1);
    int32_t ahead[kPairsAtOnce];
    for (int32_t p = 0; p < kPairsAtOnce; ++p) ahead[p] = sources[smaller(p, last)];
#pragma unroll 1
    for (int32_t first = 0; first <= last; first += kPairsAtOnce) {
      Quad gradients[kPairsAtOnce];
      Quad loaded[kPairsAtOnce][kLoads];
      for (int32_t p = 0; p < kPairsAtOnce; ++p) {
        gradients[p] =
            first + p <= last ? Quad(quads(d_out.row(tile.pairs.begin + first + p))[quad]) : Quad{};
        for (int32_t l = 0; l < kLoads; ++l) {
          const int32_t step = first_step + l * Inputs::kSteps;
          loaded[p][l] = step < shares.depth ? inputs.load(op.x.row(ahead[p]), step) : Quad{};
        }
        ahead[p] = sources[smaller(first + kPairsAtOnce + p, last)];
      }
      for (int32_t p = 0; p < kPairsAtOnce; ++p) {
        for (int32_t i = 0; i < kPatchRows; ++i) {
          Inputs::add(sums[i], loaded[p][i / Inputs::kSteps], i % Inputs::kSteps, gradients[p]);
        }
      }
    }
  }
  const Matrix<float> share = shares.of(tile.relation, tile.number);
  for (int32_t i = 0; i < kPatchRows; ++i) {
    if (first_step + i < shares.depth) quads(share.row(first_step + i))[quad] = sums[i];
  }
}

constexpr int32_t kMergeShift = 4;

/// One level of a tree. Each of `groups` has up to 16 sums of the level below, and the first takes the rest.
__global__ void merge_shares_thread_per_patch(WeightShares shares, PairTiles groups) {
  const auto [slot, patch] = row_and_lane(shares.patches());
  if (slot >= groups.slots()) return;
  const PairTiles::Tile group = groups[slot];
  const int32_t part_shift = groups.shift - kMergeShift;
  const int64_t parts = ((group.pairs.end - group.pairs.begin - 1) >> part_shift) + 1;
  if (parts <= 1) return;
  const int32_t quad = patch % used_quads(shares.d_weights.columns);
  const int32_t first_step = patch / used_quads(shares.d_weights.columns) * kPatchRows;
  const auto share_of = [&](int64_t part) {
    const int64_t number = ((group.number << kMergeShift) + part) << (part_shift - shares.tiles.shift);
    return shares.of(group.relation, number);
  };
  Quad sums[kPatchRows] = {};
#pragma unroll 2
  for (int64_t part = 0; part < parts; ++part) {
    const Matrix<float> share = share_of(part);
    for (int32_t i = 0; i < kPatchRows; ++i) {
      if (first_step + i < shares.depth) sums[i] += Quad(quads(share.row(first_step + i))[quad]);
    }
  }
  for (int32_t i = 0; i < kPatchRows; ++i) {
    if (first_step + i < shares.depth) quads(share_of(0).row(first_step + i))[quad] = sums[i];
  }
}

void take_weight_gradients(Device& device, const TypedMatMulBackward& op) {
  // Tiles grow from 16 pairs to 512 for as long as that leaves enough threads to fill a large GPU.
  constexpr int64_t kEnoughThreads = 1 << 16;
  const Csr& pairs = op.forward.pairs;
  const int64_t capacity = pairs.neighbours.size;
  WeightShares shares{{pairs, 4}, op.forward.x.columns / op.forward.blocks, op.d_weights, {}};
  int32_t& shift = shares.tiles.shift;
  while (shift < 9 && (capacity >> (shift + 1)) * shares.patches() >= kEnoughThreads) ++shift;
  const int64_t later_rows = (capacity >> shift) * shares.depth;
  shares.of_later_tiles = {device.scratch<float>(later_rows * op.d_weights.stride()), later_rows,
                           op.d_weights.columns};
  launch(device,
         kernel_for_blocks(op.forward.blocks, take_shares_thread_per_patch<BlockInputs::shared>,
                           take_shares_thread_per_patch<BlockInputs::quad>,
                           take_shares_thread_per_patch<BlockInputs::apart>),
         {shares.tiles.slots() * shares.patches()}, op.forward, op.d_out, shares);
  for (PairTiles groups = shares.tiles; (int64_t{1} << groups.shift) < capacity;) {
    groups.shift += kMergeShift;
    launch(device, merge_shares_thread_per_patch, {groups.slots() * shares.patches()}, shares, groups);
  }
}

/// Transposes every block of every weight, and zeroes the rest of each row's last quad.
__global__ void transpose_blocks_thread_per_quad(TypedMatMul op, Matrix<float> transposed) {
  const auto [row, quad] = row_and_lane(used_quads(transposed.columns));
  if (row >= transposed.rows) return;
  const int32_t out_depth = op.weights.columns / op.blocks;
  const int64_t relation = row / out_depth;
  const float* weight =
      op.weights.row(relation * (op.x.columns / op.blocks)) + (row - relation * out_depth) * op.blocks;
  Quad values{};
  for (int32_t k = 0; k < kQuad; ++k) {
    const int32_t column = quad * kQuad + k;
    if (column >= transposed.columns) continue;
    values[k] = weight[column / op.blocks * op.weights.stride() + column % op.blocks];
  }
  quads(transposed.row(row))[quad] = values;
}

/// The forward product with transposed weights gives each pair's gradient, and a sweep adds them by source.
void take_input_gradients(Device& device, const TypedMatMulBackward& op) {
  const TypedMatMul& forward = op.forward;
  const auto input_rows = [&](int64_t rows) {
    return Matrix<float>{device.scratch<float>(rows * forward.x.stride()), rows, forward.x.columns};
  };
  const Matrix<float> transposed =
      input_rows(int64_t{forward.pairs.rows} * (forward.weights.columns / forward.blocks));
  const Matrix<float> of_pairs = input_rows(op.d_out.rows);
  launch(device, transpose_blocks_thread_per_quad, {transposed.rows * used_quads(transposed.columns)},
         forward, transposed);
  multiply_pairs(device, {forward.pairs, op.d_out, transposed, forward.blocks, of_pairs}, false);
  run(device, Aggregate{.edges = op.by_source, .x = of_pairs, .out = op.d_x, .write = op.write});
}

}  // namespace

void run(Device& device, const TypedMatMul& op) { multiply_pairs(device, op, true); }

void run(Device& device, const TypedMatMulBackward& op) {
  if (!op.d_weights.empty()) take_weight_gradients(device, op);
  if (!op.d_x.empty()) take_input_gradients(device, op);
}

}  // namespace metafuse::gpu
