// A thread walks from one start node at a time, holding each hop's frontier as a set.
#include "kernels/reach.h"

#include <bit>
#include <utility>

#include "kernels/cpu/scalar_operations.h"
#include "kernels/math/reach_sample.h"

namespace metafuse::cpu {
namespace {

/// A bitmap under summary bitmaps, so that emptying it in order costs what it holds and not its range.
class NodeSet {
 public:
  explicit NodeSet(int64_t nodes) {
    do {
      nodes = ceil_div(std::max<int64_t>(nodes, 1), 64);
      levels_.emplace_back(nodes);
    } while (nodes > 1);
  }

  void insert(const int32_t* nodes, const int32_t* end) {
    uint64_t* words = levels_[0].data();
    for (; nodes != end; ++nodes) {
      const auto node = static_cast<uint32_t>(*nodes);
      const uint64_t before = words[node / 64];
      words[node / 64] = before | (uint64_t{1} << (node % 64));
      if (before == 0) mark_word(node / 64);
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

class alignas(64) Walker {
 public:
  Walker(const Reach& reach, int32_t most_nodes)
      : hops_(reach.hops), sampler_(reach, reach.hops.data()), sampled_(reach.cap > 0), ends_(most_nodes) {
    frontier_.resize(sampled_ ? sampler_.scratch_size() : std::max(most_nodes, 1));
  }

  int64_t count(int32_t start) {
    if (sampled_) return sampler_.sample(start, frontier_.data()).size;
    walk(start);
    int64_t count = 0;
    ends_.drain([&](int32_t /*first*/, uint64_t bits) { count += std::popcount(bits); });
    return count;
  }

  void list(int32_t start, int32_t* out) {
    if (sampled_) {
      const View<int32_t> sample = sampler_.sample(start, frontier_.data());
      std::copy_n(sample.data, sample.size, out);
    } else {
      walk(start);
      drain_into(out);
    }
  }

 private:
  /// Leaves the last hop's nodes in `ends_`.
  void walk(int32_t start) {
    frontier_[0] = start;
    const int32_t* end = frontier_.data() + 1;
    for (const Csr& hop : hops_) {
      if (&hop != hops_.data()) end = drain_into(frontier_.data());
      for (const int32_t* node = frontier_.data(); node != end; ++node) {
        const EdgeRange edges = hop.edges(*node);
        ends_.insert(hop.neighbours.data + edges.begin, hop.neighbours.data + edges.end);
      }
    }
  }

  int32_t* drain_into(int32_t* out) {
    ends_.drain([&](int32_t first, uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) *out++ = first + std::countr_zero(bits);
    });
    return out;
  }

  std::span<const Csr> hops_;
  ReachSampler sampler_;
  bool sampled_;
  NodeSet ends_;
  std::vector<int32_t> frontier_;
};

template <class Visit>
void for_each_start(const Context& context, const Reach& reach, const Visit& visit) {
  const int32_t most_nodes = std::ranges::max(reach.hops, {}, &Csr::columns).columns;
  std::vector<Walker> walkers(context.threads(), Walker(reach, most_nodes));
  const Blocks blocks(reach.rows, 8);
  context.parallel_for(blocks.count(), [&](int64_t block, int worker) {
    const Range rows = blocks[block];
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      visit(walkers[worker], row, static_cast<int32_t>(reach.first_row + row));
    }
  });
}

}  // namespace

void execute(Context& context, const CountReach& op) {
  for_each_start(context, op.reach,
                 [&](Walker& walker, int64_t row, int32_t start) { op.counts[row] = walker.count(start); });
}

void execute(Context& context, const ListReach& op) {
  for_each_start(context, op.reach, [&](Walker& walker, int64_t row, int32_t start) {
    walker.list(start, op.neighbours.data + op.offsets[row]);
  });
}

}  // namespace metafuse::cpu
