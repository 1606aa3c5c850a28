// Each side is one sweep, in which a row's team scores a group of pairs and adds their gradient while they
// are in its registers. The left side also leaves each row's loss, and column sums add those.
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/sweep.h"
#include "kernels/cuda/team.h"
#include "kernels/pair_loss.h"

namespace metafuse::gpu {
namespace {

struct PairSide {
  Matrix<const float> own, other;
  Matrix<float> d_own;  ///< May be empty.
  Write write = Write::assign;
  float* row_losses = nullptr;  ///< May be null.
  float sign = 1, scale = 1;
  RowTeams teams;
};

struct PairSweep {
  using Job = PairSide;
  using Edge = Compared;

  struct Sum {
    Octet gradient;
    float loss;

    __device__ void merge(const Sum& later) {
      gradient += later.gradient;
      loss += later.loss;
    }
  };

  const PairSide& side;
  int32_t row, lane;
  HeldRow own{side.teams, lane, side.own.row(row)};

  __device__ Edge load(int32_t neighbour) const { return own.fetch(side.other.row(neighbour)); }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    const Floats<kGroupEdges> margins = own.dots(group.edges) * -side.sign;
    if (side.row_losses != nullptr) {
      for (int32_t k = 0; k < kGroupEdges; ++k) sum.loss += k < group.size ? softplus(margins[k]) : 0;
    }
    if (side.d_own.empty()) return;
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      sum.gradient.add(k < group.size ? sigmoid(margins[k]) : 0, group.edges[k].values);
    }
  }

  __device__ void finish(const Sum& sum) const {
    if (side.row_losses != nullptr && lane == 0) side.row_losses[row] = sum.loss;
    if (side.d_own.empty()) return;
    own.store(side.d_own.row(row), sum.gradient * (-side.sign * side.scale), side.write);
  }
};

struct RowLossTerms {
  using Total = float;

  const float* row_losses;
  float scale;
  float* loss;
  Write write;

  __device__ float term(int64_t row, int32_t /*column*/) const { return row_losses[row]; }
  __device__ void finish(int32_t /*column*/, float total) const {
    *loss = total * scale + (write == Write::add ? *loss : 0);
  }
};

}  // namespace

void run(Device& device, const PairLoss& op) {
  const RowTeams teams = teams_for(op.left.columns);
  auto* row_losses = device.scratch<float>(op.left.rows);
  const SweepTask<PairSweep> left{
      op.pairs.by_target,
      teams.lanes,
      {op.left, op.right, op.d_left, op.write, row_losses, op.sign, op.scale, teams}};
  const SweepTask<PairSweep> right{
      op.pairs.by_source,
      teams.lanes,
      {op.right, op.left, op.d_right, op.right_write(), nullptr, op.sign, op.scale, teams}};
  if (op.d_right.empty()) {
    run_sweeps<PairSweep>(device, {left});
  } else if (op.d_right.data == op.d_left.data) {
    run_sweeps<PairSweep>(device, {left});
    run_sweeps<PairSweep>(device, {right});
  } else {
    run_sweeps<PairSweep>(device, {left, right});
  }
  run_column_sums<RowLossTerms>(
      device, {{.terms = {row_losses, op.scale, op.loss, op.write}, .rows = op.left.rows, .columns = 1}});
}

}  // namespace metafuse::gpu
