#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/sweep.h"
#include "kernels/max_pool.h"

namespace metafuse::gpu {
namespace {

struct alignas(16) WinnerQuad {
  int32_t ids[kQuad] = {kNoWinner, kNoWinner, kNoWinner, kNoWinner};
};

/// A lane owns four columns.
struct MaxPoolSweep {
  using Job = MaxPool;

  struct Edge {
    Quad x;
    int32_t source;
  };

  struct Sum {
    Quad best{};  ///< Starting from zero is the ReLU.
    WinnerQuad winners;

    /// The earlier of two equals stays, and a NaN is passed on.
    __device__ void offer(int32_t column, float value, int32_t source) {
      const bool wins = value > best[column] || std::isnan(value);
      best[column] = wins ? value : best[column];
      winners.ids[column] = wins ? source : winners.ids[column];
    }

    __device__ void merge(const Sum& later) {
      for (int32_t c = 0; c < kQuad; ++c) offer(c, later.best[c], later.winners.ids[c]);
    }
  };

  const MaxPool& op;
  int32_t row, lane;

  __device__ Edge load(int32_t source) const { return {quads(op.x.row(source))[lane], source}; }

  __device__ static void add(Sum& sum, const EdgeGroup<Edge>& group) {
    for (const Edge& edge : group.edges) {
      for (int32_t c = 0; c < kQuad; ++c) sum.offer(c, edge.x[c], edge.source);
    }
  }

  __device__ void finish(const Sum& sum) const {
    quads(op.out.row(row))[lane] = sum.best;
    reinterpret_cast<WinnerQuad*>(op.winners.row(row))[lane] = sum.winners;
  }
};

struct MaxPoolBackwardSweep {
  using Job = MaxPoolBackward;

  struct Edge {
    Quad d_out;
    WinnerQuad winners;
  };

  struct Sum {
    Quad total;

    __device__ void merge(const Sum& later) { total += later.total; }
  };

  const MaxPoolBackward& op;
  int32_t row, lane;

  __device__ Edge load(int32_t target) const {
    return {quads(op.d_out.row(target))[lane],
            reinterpret_cast<const WinnerQuad*>(op.winners.row(target))[lane]};
  }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const Edge& edge = group.edges[k];
      for (int32_t c = 0; c < kQuad; ++c) {
        sum.total[c] += select(k < group.size && edge.winners.ids[c] == row, edge.d_out[c], 0);
      }
    }
  }

  __device__ void finish(const Sum& sum) const { quads(op.d_x.row(row))[lane] = sum.total; }
};

}  // namespace

void run(Device& device, const MaxPool& op) {
  run_sweeps<MaxPoolSweep>(device, {{op.by_target, used_quads(op.out.columns), op}});
}

void run(Device& device, const MaxPoolBackward& op) {
  run_sweeps<MaxPoolBackwardSweep>(device, {{op.by_source, used_quads(op.d_x.columns), op}});
}

}  // namespace metafuse::gpu
