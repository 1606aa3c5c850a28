// A thread walks from one start node at a time, holding each hop's frontier as a set.
#include "kernels/reach.h"

#include <array>
#include <bit>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "kernels/cpu/scalar_operations.h"
#include "kernels/math/reach_sample.h"

namespace metafuse::cpu {
namespace {

using Nodes = std::span<const int32_t>;

/// A bitmap under summary bitmaps, so that emptying it in order costs what it holds and not its range.
class NodeSet {
 public:
  explicit NodeSet(int64_t nodes) {
    do {
      nodes = ceil_div(std::max<int64_t>(nodes, 1), 64);
      levels_.emplace_back(nodes);
    } while (nodes > 1);
  }

  void insert(Nodes nodes) {
    uint64_t* words = levels_[0].data();
    for (const uint32_t node : nodes) {
      const uint64_t before = words[node / 64];
      words[node / 64] = before | (uint64_t{1} << (node % 64));
      if (before == 0) mark_word(node / 64);
    }
  }

  void insert_bits(std::span<const uint64_t> bits) {
    for (uint32_t index = 0; index < bits.size(); ++index) {
      if (levels_[0][index] == 0 && bits[index] != 0) mark_word(index);
      levels_[0][index] |= bits[index];
    }
  }

  /// Empties the set, calling visit(first node, bits) for each of its words in order.
  template <class Visit>
  void drain(const Visit& visit) {
    drain(levels_.size() - 1, 0, visit);
  }

 private:
  void mark_word(uint32_t index) {
    for (size_t level = 1; level < levels_.size(); ++level, index /= 64) {
      levels_[level][index / 64] |= uint64_t{1} << (index % 64);
    }
  }

  template <class Visit>
  void drain(size_t level, int64_t index, const Visit& visit) {
    uint64_t bits = std::exchange(levels_[level][index], 0);
    if (level == 0) return visit(static_cast<int32_t>(index * 64), bits);
    for (; bits != 0; bits &= bits - 1) drain(level - 1, index * 64 + std::countr_zero(bits), visit);
  }

  std::vector<std::vector<uint64_t>> levels_;
};

/// A hop, with bitmaps of the rows that are no smaller as lists.
class HopRows {
 public:
  HopRows(const Csr& edges, bool is_first) : edges_(edges), least_degree_(std::max(64, edges.columns / 32)) {
    // The first hop starts from one node, whose list is read as it is.
    for (int32_t row = 0; !is_first && row < edges.rows; ++row) {
      if (edges.degree(row) < least_degree_) continue;
      std::vector<uint64_t>& bits = bitmaps_[row];
      bits.resize(ceil_div(edges.columns, 64));
      for (const int32_t node : list(row)) bits[node / 64] |= uint64_t{1} << (node % 64);
    }
  }

  Nodes list(int32_t row) const {
    return {edges_.neighbours.data + edges_.offsets[row], static_cast<size_t>(edges_.degree(row))};
  }

  void insert(Nodes rows, NodeSet& set) const {
    for (const int32_t row : rows) {
      const Nodes nodes = list(row);
      std::ssize(nodes) < least_degree_ ? set.insert(nodes) : set.insert_bits(bitmaps_.at(row));
    }
  }

  /// Joins the rows' lists, and returns their length; or gives up once that passes `most`.
  int64_t join(Nodes rows, int32_t* out, int64_t most) const {
    const int32_t* last_chunk =
        edges_.neighbours.data + std::max<int64_t>(0, edges_.neighbours.size - kChunk);
    int64_t count = 0;
    for (const int32_t row : rows) {
      const Nodes nodes = list(row);
      int32_t* to = out + std::exchange(count, count + std::ssize(nodes));
      if (count > most) break;
      // A copy of fixed length has no branch to mispredict.
      const bool fits = nodes.size() <= kChunk && nodes.data() < last_chunk;
      fits ? std::copy_n(nodes.data(), kChunk, to) : std::ranges::copy(nodes, to).out;
    }
    return count;
  }

  static constexpr int64_t kChunk = 16;  ///< `join` may write this far past its result.

 private:
  Csr edges_;
  int64_t least_degree_;
  std::unordered_map<int32_t, std::vector<uint64_t>> bitmaps_;
};

/// A few nodes, with repeats. Comparing all with all, in vectors, beats the branches of a sort or a bitmap.
class FewNodes {
 public:
  static constexpr int32_t kMost = 96;

  /// Takes the ends of the rows' edges, unless they are too many.
  bool take(const HopRows& hop, Nodes rows) {
    const int64_t count = hop.join(rows, nodes_.data(), kMost);
    if (count > kMost) return false;
    size_ = static_cast<int32_t>(count);
    std::fill_n(&nodes_[size_], kAtOnce, kRepeat);
    return true;
  }

  /// Returns the number of different nodes.
  int32_t strike_repeats() {
    int32_t different = 0;
    for (int32_t first = 0; first < size_; first += kAtOnce) {
      const Chunk own = chunk_at(first);
      Chunk later_copies{};
      for (int32_t gap = 1; first + gap < size_; ++gap) later_copies |= own == chunk_at(first + gap);
      const Chunk kept = (own | later_copies) & kRepeat;
      std::memcpy(&nodes_[first], &kept, sizeof kept);
      for (int32_t k = 0; k < kAtOnce; ++k) different += kept[k] != kRepeat ? 1 : 0;
    }
    return different;
  }

  /// Follows strike_repeats. A node's place is the number of smaller ones.
  void list(int32_t different, int32_t* out) const {
    std::array<int32_t, kMost + 1> ordered;
    for (int32_t first = 0; first < size_; first += kAtOnce) {
      const Chunk own = chunk_at(first);
      Chunk places{};
      for (int32_t other = 0; other < size_; ++other) places -= own > nodes_[other];
      for (int32_t k = 0; k < kAtOnce; ++k) ordered[places[k]] = own[k];
    }
    std::copy_n(ordered.data(), different, out);
  }

 private:
  static constexpr int32_t kAtOnce = 4;
  static constexpr int32_t kRepeat = INT32_MAX;  ///< Above every node.
  using Chunk [[gnu::vector_size(kAtOnce * sizeof(int32_t))]] = int32_t;

  Chunk chunk_at(int32_t first) const {
    Chunk chunk;
    std::memcpy(&chunk, &nodes_[first], sizeof chunk);
    return chunk;
  }

  std::array<int32_t, kMost + HopRows::kChunk> nodes_{};
  int32_t size_ = 0;
};

class alignas(64) Walker {
 public:
  Walker(const Reach& reach, std::span<const HopRows> hops, int32_t most_nodes)
      : hops_(hops), sampler_(reach, reach.hops.data()), sampled_(reach.cap > 0), ends_(most_nodes) {
    frontier_.resize(sampled_ ? sampler_.scratch_size() : std::max(most_nodes, 1));
  }

  /// Returns the size of the start's set, and lists it unless `out` is null.
  int64_t walk(int32_t start, int32_t* out) {
    if (sampled_) {
      const View<int32_t> sample = sampler_.sample(start, frontier_.data());
      return given({sample.data, static_cast<size_t>(sample.size)}, out);
    }
    Nodes frontier{&start, 1};
    for (const HopRows& hop : hops_.first(hops_.size() - 1)) {
      if (frontier.size() == 1) {
        frontier = hop.list(frontier[0]);
      } else {
        hop.insert(frontier, ends_);
        frontier = {frontier_.data(), drain_into(frontier_.data())};
      }
    }
    const HopRows& last = hops_.back();
    if (frontier.size() == 1) return given(last.list(frontier[0]), out);
    if (few_.take(last, frontier)) {
      const int32_t count = few_.strike_repeats();
      if (out != nullptr) few_.list(count, out);
      return count;
    }
    last.insert(frontier, ends_);
    if (out != nullptr) return drain_into(out) - out;
    int64_t count = 0;
    ends_.drain([&](int32_t /*first*/, uint64_t bits) { count += std::popcount(bits); });
    return count;
  }

 private:
  static int64_t given(Nodes nodes, int32_t* out) {
    if (out != nullptr) std::ranges::copy(nodes, out);
    return std::ssize(nodes);
  }

  int32_t* drain_into(int32_t* out) {
    ends_.drain([&](int32_t first, uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) *out++ = first + std::countr_zero(bits);
    });
    return out;
  }

  std::span<const HopRows> hops_;
  ReachSampler sampler_;
  bool sampled_;
  NodeSet ends_;
  std::vector<int32_t> frontier_;
  FewNodes few_;
};

template <class Visit>
void for_each_start(const Context& context, const Reach& reach, const Visit& visit) {
  const int32_t most_nodes = std::ranges::max(reach.hops, {}, &Csr::columns).columns;
  std::vector<HopRows> hops;
  for (size_t hop = 0; reach.cap == 0 && hop < reach.hops.size(); ++hop)
    hops.emplace_back(reach.hops[hop], hop == 0);
  std::vector<Walker> walkers(context.threads(), Walker(reach, hops, most_nodes));
  const Blocks blocks(reach.rows, 32);
  context.parallel_for(blocks.count(), [&](int64_t block, int worker) {
    const Range rows = blocks[block];
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      visit(walkers[worker], row, static_cast<int32_t>(reach.first_row + row));
    }
  });
}

}  // namespace

void execute(Context& context, const CountReach& op) {
  for_each_start(context, op.reach, [&](Walker& walker, int64_t row, int32_t start) {
    op.counts[row] = walker.walk(start, nullptr);
  });
}

void execute(Context& context, const ListReach& op) {
  for_each_start(context, op.reach, [&](Walker& walker, int64_t row, int32_t start) {
    walker.walk(start, op.neighbours.data + op.offsets[row]);
  });
}

}  // namespace metafuse::cpu
