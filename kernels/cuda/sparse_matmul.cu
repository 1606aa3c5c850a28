#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/sweep.h"
#include "kernels/sparse_matmul.h"

namespace metafuse::gpu {
namespace {

/// A lane owns four columns.
struct SparseProductSweep {
  using Job = SparseMatMul;
  using Edge = Quad;

  struct Sum {
    Quad total;

    __device__ void merge(const Sum& later) { total += later.total; }
  };

  const SparseMatMul& op;
  int32_t row, lane;

  __device__ Edge load(int32_t column) const { return quads(op.b.row(column))[lane]; }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      sum.total.add(k < group.size ? op.a_values[group.first + k] : 0, group.edges[k]);
    }
  }

  __device__ void finish(const Sum& sum) const {
    Quad out = sum.total;
    if (!op.bias.empty()) out += Quad(quads(op.bias.data)[lane]);
    quads(op.out.row(row))[lane] = out;
  }
};

}  // namespace

void run(Device& device, const SparseMatMul& op) {
  run_sweeps<SparseProductSweep>(device, {{op.a, used_quads(op.out.columns), op}});
}

}  // namespace metafuse::gpu
