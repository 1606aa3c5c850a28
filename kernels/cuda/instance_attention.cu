// A thread takes the softmax of one target and head, so it alone adds to that head of the target's pairs.
// Sweeps over the pairs then do the wide work.
#include <cfloat>

#include "kernels/cuda/floats.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/sweep.h"
#include "kernels/instance_attention.h"

namespace metafuse::gpu {
namespace {

/// A number for each pair and head, with the heads rounded up to whole quads.
struct PairHeads {
  float* data = nullptr;
  int32_t lanes = 0;

  static PairHeads in_scratch(Device& device, const InstanceAttention& op) {
    const int32_t lanes = used_quads(op.scores.columns) * kQuad;
    return {device.scratch<float>(op.instances.source_pairs.size * lanes), lanes};
  }

  __device__ float* of(int64_t pair) const { return data + pair * lanes; }
};

/// One head of one target's softmax.
class InstanceSoftmax {
 public:
  struct Instance {
    float share, kept, slope;  ///< p, p m, and LeakyReLU's slope.
  };

  __device__ InstanceSoftmax(const InstanceAttention& op, int64_t target, int32_t head)
      : op_(op),
        head_(head),
        pairs_(op.instances.pairs.by_target.edges(target)),
        count_(op.instances.offsets[target + 1] - op.instances.offsets[target]),
        members_(op.instances.members.data + op.instances.offsets[target] * op.instances.length),
        mask_(op.dropout.mask(Purpose::edge_dropout)),
        word_(mask_.row_word(target) * mask_.head_word(head)) {
    float total = 0;
    for (int64_t e = 0; e < count_; ++e) {
      const float own = score(e);
      const float larger = fmaxf(largest_, own);
      total = total * exp_of(largest_ - larger) + exp_of(own - larger);
      largest_ = larger;
    }
    inverse_total_ = count_ > 0 ? 1 / total : 0;
  }

  __device__ int64_t count() const { return count_; }

  __device__ Instance instance(int64_t e) const {
    const float own = score(e);
    const float share = exp_of(own - largest_) * inverse_total_;
    return {share, share * select(mask_.keeps(word_ * mask_.column_word(e)), mask_.scale, 0),
            select(own > 0, 1, kInstanceSlope)};
  }

  __device__ void clear(PairHeads values) const {
    for (int64_t pair = pairs_.begin; pair < pairs_.end; ++pair) values.of(pair)[head_] = 0;
  }

  __device__ void add_to_members(PairHeads values, int64_t e, float value) const {
    for (int32_t k = 0; k < op_.instances.length; ++k) values.of(member(e, k))[head_] += value;
  }

  __device__ float sum_of_members(PairHeads values, int64_t e) const {
    float sum = 0;
    for (int32_t k = 0; k < op_.instances.length; ++k) sum += values.of(member(e, k))[head_];
    return sum;
  }

 private:
  __device__ int64_t member(int64_t e, int32_t k) const {
    return pairs_.begin + members_[e * op_.instances.length + k];
  }

  __device__ float score(int64_t e) const {
    float sum = 0;
    for (int32_t k = 0; k < op_.instances.length; ++k)
      sum += op_.scores.row(op_.instances.pairs.by_target.neighbours[member(e, k)])[head_];
    return select(sum > 0, sum, sum * kInstanceSlope);
  }

  const InstanceAttention& op_;
  int32_t head_;
  EdgeRange pairs_;
  int64_t count_;
  const int32_t* members_;
  DropoutMask mask_;
  uint32_t word_;
  float largest_ = -FLT_MAX, inverse_total_ = 0;
};

struct WeighedPairs {
  InstanceAttention op;
  PairHeads weights;
};

__global__ void __launch_bounds__(kBlockThreads, 2) weigh_pairs(__grid_constant__ InPlace<WeighedPairs> job) {
  const auto [target, head] = row_and_lane(job.weights.lanes);
  if (target >= job.op.instances.pairs.by_target.rows) return;
  const InstanceSoftmax softmax(job.op, target, head);
  softmax.clear(job.weights);
  for (int64_t e = 0; e < softmax.count(); ++e)
    softmax.add_to_members(job.weights, e, softmax.instance(e).kept);
}

/// A lane owns four columns of four heads.
struct InstanceSweep {
  using Job = WeighedPairs;
  using Edge = Quad;

  struct Sum {
    Quad of_head[kQuad];

    __device__ void merge(const Sum& later) {
      for (int32_t h = 0; h < kQuad; ++h) of_head[h] += later.of_head[h];
    }
  };

  const WeighedPairs& job;
  int32_t row, lane;
  int32_t column_quad = lane % used_quads(job.op.x.columns), head_quad = lane / used_quads(job.op.x.columns);

  __device__ Edge load(int32_t neighbour) const { return quads(job.op.x.row(neighbour))[column_quad]; }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const Quad weights = k < group.size ? quads(job.weights.of(group.first + k))[head_quad] : Quad{};
      for (int32_t h = 0; h < kQuad; ++h) sum.of_head[h].add(weights[h], group.edges[k]);
    }
  }

  __device__ void finish(const Sum& sum) const {
    const int64_t heads = job.op.scores.columns;
#pragma unroll
    for (int32_t h = 0; h < kQuad; ++h) {
      const int32_t head = head_quad * kQuad + h;
      Quad out{};
      for (int32_t c = 0; c < kQuad; ++c) out[c] = elu(sum.of_head[h][c]);
      if (head < heads) quads(job.op.out.row(row * heads + head))[column_quad] = out;
    }
  }
};

struct PairGradients {
  InstanceAttentionBackward op;
  Matrix<float> g;  ///< The gradient before ELU. Only its used quads are written.
  PairHeads weights, d_weights, d_scores;
};

__global__ void __launch_bounds__(kBlockThreads, 2)
    undo_instance_elu(__grid_constant__ InPlace<PairGradients> job) {
  const auto [row, lane] = row_and_lane(used_quads(job.g.columns));
  if (row >= job.g.rows) return;
  const Quad out = quads(job.op.forward.out.row(row))[lane];
  Quad g = quads(job.op.d_out.row(row))[lane];
  for (int32_t c = 0; c < kQuad; ++c)
    g[c] = select(lane * kQuad + c < job.g.columns, g[c] * elu_slope(out[c]), 0);
  quads(job.g.row(row))[lane] = g;
}

/// A warp takes a target, and its lanes take turns at the pairs, so all of them read the same part of g.
__global__ void __launch_bounds__(kBlockThreads, 2)
    take_pair_dots(__grid_constant__ InPlace<PairGradients> job) {
  const InstanceAttention& op = job.op.forward;
  const Csr& pairs = op.instances.pairs.by_target;
  const auto [target, lane] = row_and_lane(kWarpLanes);
  if (target >= pairs.rows) return;
  const int32_t heads = op.scores.columns;
  for (int64_t pair = pairs.offsets[target] + lane; pair < pairs.offsets[target + 1]; pair += kWarpLanes) {
    const Quad* x = quads(op.x.row(pairs.neighbours[pair]));
    for (int32_t first = 0; first < heads; first += kQuad) {
      Quad dots{};
      for (int32_t quad = 0; quad < used_quads(op.x.columns); ++quad) {
        const Quad own = x[quad];
        for (int32_t h = 0; h < kQuad; ++h)
          dots[h] += own.dot(Quad(quads(job.g.row(target * heads + smaller(first + h, heads - 1)))[quad]));
      }
      quads(job.d_weights.of(pair))[first / kQuad] = dots;
    }
  }
}

__global__ void __launch_bounds__(kBlockThreads, 2)
    undo_instance_softmax(__grid_constant__ InPlace<PairGradients> job) {
  const auto [target, head] = row_and_lane(job.weights.lanes);
  if (target >= job.op.forward.instances.pairs.by_target.rows) return;
  const InstanceSoftmax softmax(job.op.forward, target, head);
  softmax.clear(job.weights);
  softmax.clear(job.d_scores);
  float mean = 0;
  for (int64_t e = 0; e < softmax.count(); ++e) {
    const float kept = softmax.instance(e).kept;
    mean += kept * softmax.sum_of_members(job.d_weights, e);
    softmax.add_to_members(job.weights, e, kept);
  }
  for (int64_t e = 0; e < softmax.count(); ++e) {
    const auto [share, kept, slope] = softmax.instance(e);
    softmax.add_to_members(job.d_scores, e,
                           slope * (kept * softmax.sum_of_members(job.d_weights, e) - share * mean));
  }
}

/// A lane owns a quad of d_x and a quad of d_scores, where each is that wide.
struct InstanceSourceSweep {
  using Job = PairGradients;
  using Edge = int32_t;

  struct Sum {
    Quad d_x, d_scores;

    __device__ void merge(const Sum& later) {
      d_x += later.d_x;
      d_scores += later.d_scores;
    }
  };

  const PairGradients& job;
  int32_t row, lane;
  int32_t heads = job.op.d_scores.columns;
  bool has_columns = lane < used_quads(job.g.columns), has_heads = lane < used_quads(heads);

  __device__ static Edge load(int32_t target) { return target; }

  __device__ void add(Sum& sum, const EdgeGroup<Edge>& group) const {
    int32_t pairs[kGroupEdges];
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      pairs[k] = job.op.forward.instances.source_pairs[group.first + smaller(k, group.size - 1)];
      if (has_heads && k < group.size) sum.d_scores += Quad(quads(job.d_scores.of(pairs[k]))[lane]);
    }
    if (!has_columns) return;
    for (int32_t head = 0; head < heads; ++head) {
      for (int32_t k = 0; k < kGroupEdges; ++k) {
        sum.d_x.add(k < group.size ? job.weights.of(pairs[k])[head] : 0,
                    Quad(quads(job.g.row(int64_t{group.edges[k]} * heads + head))[lane]));
      }
    }
  }

  __device__ void finish(const Sum& sum) const {
    if (has_columns) quads(job.op.d_x.row(row))[lane] = sum.d_x;
    if (!has_heads) return;
    Quad d_scores{};
    for (int32_t h = 0; h < kQuad; ++h) d_scores[h] = select(lane * kQuad + h < heads, sum.d_scores[h], 0);
    quads(job.op.d_scores.row(row))[lane] = d_scores;
  }
};

}  // namespace

void run(Device& device, const InstanceAttention& op) {
  const Csr& pairs = op.instances.pairs.by_target;
  const WeighedPairs job{op, PairHeads::in_scratch(device, op)};
  launch(device, weigh_pairs, {int64_t{pairs.rows} * job.weights.lanes}, job);
  run_sweeps<InstanceSweep>(device, {{pairs, used_quads(op.x.columns) * used_quads(op.scores.columns), job}});
}

void run(Device& device, const InstanceAttentionBackward& op) {
  const EdgePlan& pairs = op.forward.instances.pairs;
  const PairGradients job{op,
                          {device.scratch<float>(op.d_out.flat().size), op.d_out.rows, op.d_out.columns},
                          PairHeads::in_scratch(device, op.forward),
                          PairHeads::in_scratch(device, op.forward),
                          PairHeads::in_scratch(device, op.forward)};
  launch(device, undo_instance_elu, {job.g.rows * used_quads(job.g.columns)}, job);
  launch(device, take_pair_dots, {int64_t{pairs.by_target.rows} * kWarpLanes}, job);
  launch(device, undo_instance_softmax, {int64_t{pairs.by_target.rows} * job.weights.lanes}, job);
  run_sweeps<InstanceSourceSweep>(
      device, {{pairs.by_source, used_quads(std::max(op.d_x.columns, op.d_scores.columns)), job}});
}

}  // namespace metafuse::gpu
