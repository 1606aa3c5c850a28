#include "kernels/aggregate.h"
#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/sweep.h"

namespace metafuse::gpu {
namespace {

/// A lane owns four columns.
struct AggregateSweep {
  using Job = Aggregate;

  struct Edge {
    Quad x;
    float scale;
  };

  struct Sum {
    Quad total;

    __device__ void merge(const Sum& later) { total += later.total; }
  };

  const Aggregate& op;
  int32_t row, lane;

  __device__ Edge load(int32_t neighbour) const {
    return {quads(op.x.row(neighbour))[lane], op.neighbour_scale.empty() ? 1 : op.neighbour_scale[neighbour]};
  }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const float own = k < group.size && !op.edge_scale.empty() ? op.edge_scale[group.first + k] : 1;
      sum.total.add(k < group.size ? own * group.edges[k].scale : 0, group.edges[k].x);
    }
  }

  __device__ void finish(const Sum& sum) const {
    const bool scaled = !op.row_scale.empty() && op.edges.degree(row) > 0;
    Quad out = sum.total * (scaled ? op.row_scale[row] : 1);
    if (op.write == Write::add) out += Quad(quads(op.out.row(row))[lane]);
    quads(op.out.row(row))[lane] = out;
  }
};

}  // namespace

void run(Device& device, const Aggregate& op) {
  run_sweeps<AggregateSweep>(device, {{op.edges, used_quads(op.out.columns), op}});
}

}  // namespace metafuse::gpu
