// A warp owns one start node at a time, and keeps the nodes that each hop reaches in a bitmap of its own:
// setting bits removes duplicates, and reading them in order sorts. With a cap, a thread owns a start node
// and runs ReachSampler.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/math/reach_sample.h"
#include "kernels/reach.h"

namespace metafuse::gpu {
namespace {

constexpr int32_t kWordBits = 32;
constexpr int32_t kNoNode = -1;
/// A lane follows up to this many edges alone; the whole warp shares a longer row.
constexpr int64_t kLoneLaneEdges = 8;
/// Enough to hide the latency of memory, unless their scratch would pass the budget.
constexpr int64_t kWalkWarpsPerMultiprocessor = 32;
constexpr int64_t kWalkScratchBytes = int64_t{256} << 20;

/// Counts where `counts` is set, and otherwise lists.
struct Walk {
  View<const Csr> hops;  ///< On the device.
  int32_t first_row = 0, rows = 0;
  int64_t* counts = nullptr;
  const int64_t* offsets = nullptr;
  int32_t* neighbours = nullptr;
  int64_t walkers = 0;  ///< Warps, or sampling threads. Each takes every walkers-th row.
};

__device__ int32_t warp_lane() { return static_cast<int32_t>(threadIdx.x) % kWarpLanes; }

__device__ int32_t pop_lowest_bit(uint32_t& bits) {
  const int32_t lowest = __ffs(static_cast<int32_t>(bits)) - 1;
  bits &= bits - 1;
  return lowest;
}

/// The sum of `value` over this lane and those below it.
__device__ int32_t warp_running_sum(int32_t value) {
  for (int32_t distance = 1; distance < kWarpLanes; distance *= 2) {
    const int32_t below = __shfl_up_sync(kAllLanes, value, distance);
    if (warp_lane() >= distance) value += below;
  }
  return value;
}

/// A bit per node, and a summary bit per word so that a sparse set is quick to read.
/// Every lane of the warp calls the methods together.
struct NodeSet {
  uint32_t* summary;
  uint32_t* words;

  MF_HOST_DEVICE static int64_t summary_size(int64_t nodes) {
    return ceil_div(nodes, int64_t{kWordBits} * kWordBits);
  }
  MF_HOST_DEVICE static int64_t size(int64_t nodes) { return summary_size(nodes) * (1 + kWordBits); }

  __device__ void insert_edges(const Csr& hop, int64_t first, int64_t end, int32_t step) const {
    for (int64_t edge = first; edge < end; edge += step) {
      const auto node = static_cast<uint32_t>(hop.neighbours[edge]);
      const uint32_t word = node / kWordBits;
      if (atomicOr(&words[word], 1U << (node % kWordBits)) == 0) {
        atomicOr(&summary[word / kWordBits], 1U << (word % kWordBits));
      }
    }
  }

  /// Each lane brings a node, or kNoNode.
  __device__ void insert_neighbours(const Csr& hop, int32_t node) const {
    const EdgeRange own = node == kNoNode ? EdgeRange{} : hop.edges(node);
    const bool is_long = own.end - own.begin > kLoneLaneEdges;
    if (!is_long) insert_edges(hop, own.begin, own.end, 1);
    for (uint32_t lanes = __ballot_sync(kAllLanes, is_long); lanes != 0;) {
      const EdgeRange range = hop.edges(__shfl_sync(kAllLanes, node, pop_lowest_bit(lanes)));
      insert_edges(hop, range.begin + warp_lane(), range.end, kWarpLanes);
    }
  }

  /// Empties the set in ascending order. The warp calls visit(first_node, bits) together, a word to a lane.
  template <class Visit>
  __device__ void drain(int32_t nodes, Visit visit) const {
    __syncwarp();
    const int32_t lane = warp_lane();
    for (int64_t first = 0; first < summary_size(nodes); first += kWarpLanes) {
      const uint32_t own = first + lane < summary_size(nodes) ? take(summary[first + lane]) : 0;
      for (uint32_t lanes = __ballot_sync(kAllLanes, own != 0); lanes != 0;) {
        const int64_t word = (first + pop_lowest_bit(lanes)) * kWordBits + lane;
        visit(static_cast<int32_t>(word * kWordBits), take(words[word]));
      }
    }
    __syncwarp();
  }

  __device__ static uint32_t take(uint32_t& word) {
    const uint32_t bits = word;
    if (bits != 0) word = 0;
    return bits;
  }
};

/// Leaves the nodes that `start` reaches in `reached`. Both sets start empty, and may change places.
__device__ void follow_hops(View<const Csr> hops, int32_t start, NodeSet& reached, NodeSet& spare) {
  // The first frontier is a row of the first hop, so it needs no bitmap.
  const EdgeRange first = hops[0].edges(start);
  if (hops.size == 1) {
    reached.insert_edges(hops[0], first.begin + warp_lane(), first.end, kWarpLanes);
    return;
  }
  for (int64_t base = first.begin; base < first.end; base += kWarpLanes) {
    const int64_t edge = base + warp_lane();
    reached.insert_neighbours(hops[1], edge < first.end ? hops[0].neighbours[edge] : kNoNode);
  }
  for (int64_t index = 2; index < hops.size; ++index) {
    const Csr hop = hops[index];
    const NodeSet frontier = reached;
    reached = spare;
    spare = frontier;
    frontier.drain(hop.rows, [&](int32_t first_node, uint32_t bits) {
      while (__ballot_sync(kAllLanes, bits != 0) != 0) {
        reached.insert_neighbours(hop, bits != 0 ? first_node + pop_lowest_bit(bits) : kNoNode);
      }
    });
  }
}

/// Each warp has `sets` empty sets in `bitmaps`, with room for `nodes` each.
__global__ void reach_warp_per_row(Walk walk, uint32_t* bitmaps, int32_t sets, int32_t nodes) {
  const int64_t warp = thread_index() / kWarpLanes;
  if (warp >= walk.walkers) return;
  const auto own_set = [&](int32_t index) {
    uint32_t* memory = bitmaps + (warp * sets + index) * NodeSet::size(nodes);
    return NodeSet{memory, memory + NodeSet::summary_size(nodes)};
  };
  NodeSet reached = own_set(0);
  NodeSet spare = own_set(sets - 1);
  const int32_t ends = walk.hops[walk.hops.size - 1].columns;

  for (int64_t row = warp; row < walk.rows; row += walk.walkers) {
    follow_hops(walk.hops, static_cast<int32_t>(walk.first_row + row), reached, spare);
    if (walk.counts != nullptr) {
      int32_t count = 0;
      reached.drain(ends, [&](int32_t /*first_node*/, uint32_t bits) { count += __popc(bits); });
      count = warp_running_sum(count);
      if (warp_lane() == kWarpLanes - 1) walk.counts[row] = count;
    } else {
      int64_t listed = walk.offsets[row];
      reached.drain(ends, [&](int32_t first_node, uint32_t bits) {
        const int32_t up_to_here = warp_running_sum(__popc(bits));
        for (int64_t slot = listed + up_to_here - __popc(bits); bits != 0; ++slot) {
          walk.neighbours[slot] = first_node + pop_lowest_bit(bits);
        }
        listed += __shfl_sync(kAllLanes, up_to_here, kWarpLanes - 1);
      });
    }
  }
}

__global__ void sample_thread_per_row(Walk walk, ReachSampler sampler, int32_t* scratch) {
  if (thread_index() >= walk.walkers) return;
  int32_t* own = scratch + thread_index() * sampler.scratch_size();
  for (int64_t row = thread_index(); row < walk.rows; row += walk.walkers) {
    const View<int32_t> sample = sampler.sample(static_cast<int32_t>(walk.first_row + row), own);
    if (walk.counts != nullptr) {
      walk.counts[row] = sample.size;
    } else {
      for (int64_t i = 0; i < sample.size; ++i) walk.neighbours[walk.offsets[row] + i] = sample[i];
    }
  }
}

/// A graph can capture a kernel's parameter, but not a copy from memory that the host will reuse.
__global__ void store_hop_in_one_thread(Csr hop, Csr* place) {
  if (thread_index() == 0) *place = hop;
}

void run_walk(Device& device, const Reach& reach, Walk walk) {
  if (reach.rows == 0) return;
  const int64_t hop_count = std::ssize(reach.hops);
  Csr* hops = device.scratch<Csr>(hop_count);
  for (int64_t i = 0; i < hop_count; ++i)
    launch(device, store_hop_in_one_thread, {1}, reach.hops[i], hops + i);
  walk.hops = {hops, hop_count};
  walk.first_row = reach.first_row;
  walk.rows = reach.rows;

  const int64_t warps = kWalkWarpsPerMultiprocessor * device.multiprocessors();
  const auto walkers = [&](int64_t most, int64_t words_each) {
    const int64_t affordable = std::max<int64_t>(1, kWalkScratchBytes / (words_each * 4));
    return std::min({most, affordable, int64_t{reach.rows}});
  };
  if (reach.cap > 0) {
    const ReachSampler sampler(reach, hops);
    walk.walkers = walkers(warps * kWarpLanes, sampler.scratch_size());
    launch(device, sample_thread_per_row, {walk.walkers}, walk, sampler,
           device.scratch<int32_t>(walk.walkers * sampler.scratch_size()));
    return;
  }
  int32_t nodes = 1;
  for (const Csr& hop : reach.hops.subspan(hop_count > 1 ? 1 : 0)) nodes = std::max(nodes, hop.columns);
  const int32_t sets = hop_count > 2 ? 2 : 1;
  const int64_t words_each = sets * NodeSet::size(nodes);
  walk.walkers = walkers(warps, words_each);
  auto* bitmaps = device.scratch<uint32_t>(walk.walkers * words_each);
  device.zero(bitmaps, walk.walkers * words_each * sizeof(uint32_t));
  launch(device, reach_warp_per_row, {walk.walkers * kWarpLanes}, walk, bitmaps, sets, nodes);
}

}  // namespace

void run(Device& device, const CountReach& op) { run_walk(device, op.reach, {.counts = op.counts.data}); }

void run(Device& device, const ListReach& op) {
  run_walk(device, op.reach, {.offsets = op.offsets.data, .neighbours = op.neighbours.data});
}

}  // namespace metafuse::gpu
