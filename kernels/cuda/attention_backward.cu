// Attention's backward pass, in the symbols of docs/kernels.md. Each target prepares what its edges need;
// one sweep of the transposed graph gathers it, recomputing weights and masks; each source then finishes
// its gradient; and a sum over the sources gives the gradients of a_source and a_target.
#include "kernels/cuda/attention_state.h"
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/tile_sweep.h"

namespace metafuse::gpu {
namespace {

/// What an edge needs of its target and head, besides g. The softmax's total is folded into g and D, and not
/// into `largest` as a logarithm, which large scores would round away.
struct alignas(16) TargetTerms {
  float score, largest;
  float correction;  ///< D / total.
  uint32_t dropout_word;
};

/// Scratch memory, so the forward pass's state is only read.
struct AttentionGradients {
  Slices g;  ///< Per target: the gradient before ELU, over the softmax's total.
  TargetTerms* targets = nullptr;
  float* d_target_scores = nullptr;
  Slices d_x;                        ///< Per source, without the scores' share.
  float* d_source_scores = nullptr;  ///< [source][lane]: each lane's part, then the sum in a head's first.
};

struct BackwardJob {
  AttentionSubgraph subgraph;
  AttentionState state;
  AttentionGradients gradients;
};

__global__ void prepare_targets_thread_per_head(__grid_constant__ InPlace<Batch<BackwardJob>> batch) {
  const auto& [subgraph, state, gradients] = batch.mine();
  const HeadLayout layout = state.layout;
  const auto [target, head] = row_and_lane(layout.heads);
  if (target >= subgraph.edges.by_target.rows) return;

  const int64_t index = state.index(target, head);
  const RowSoftmax softmax = state.softmax[index];
  float g_dot_sum = 0;
  float g_dot_sloped_sum = 0;
  for (int32_t lane = head; lane < layout.lanes; lane += layout.heads) {
    const Slice out = layout.gather(subgraph.out.row(target), lane);
    Slice g = layout.gather(subgraph.d_out.row(target), lane);
    for (int32_t k = 0; k < kSliceDims; ++k) g[k] *= elu_slope(out[k]);
    g_dot_sum += g.dot(state.sums.load(target, lane));
    if (state.scores_targets()) g_dot_sloped_sum += g.dot(state.sloped_sums.load(target, lane));
    gradients.g.store(target, lane, g * softmax.inverse_total);
  }
  gradients.targets[index] = {state.target_score(target, head), softmax.largest,
                              g_dot_sum * softmax.inverse_total,
                              state.edge_mask->row_word(subgraph.edges.first_target + target)};
  if (state.scores_targets()) {
    gradients.d_target_scores[index] = g_dot_sloped_sum - g_dot_sum * softmax.sloped_total;
  }
}

/// dx = Σ p m g and ds = ⟨Σ p m k g, x⟩ − Σ p k D, so no edge takes a dot product.
class AttentionBackwardSweep {
 public:
  struct Job {
    AttentionState state;
    AttentionGradients gradients;
  };

  struct Edge {
    Slice g;
    TargetTerms target;
  };

  struct Sum {
    Slice g, sloped_g;
    float correction;

    __device__ void merge(const Sum& later) {
      g += later.g;
      sloped_g += later.sloped_g;
      correction += later.correction;
    }
  };

  __device__ AttentionBackwardSweep(const Job& job, int32_t source, int32_t lane)
      : job_(job),
        source_(source),
        lane_(lane),
        head_(lane % job.state.layout.heads),
        own_(job.state.source_scores[job.state.index(source, head_)]),
        mask_(*job.state.edge_mask) {}

  __device__ Edge load(int32_t target) const {
    return {job_.gradients.g.load(target, lane_),
            *skip_rows(job_.gradients.targets + head_, target, job_.state.layout.heads)};
  }

  template <class Group>
  __device__ void add(Sum& sum, const Group& group) const {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const Edge& edge = group.edges[k];
      const float score = leaky_relu(own_.score + edge.target.score);
      const float slope = leaky_slope(score);
      // A stranger's score may lie far above the target's largest.
      const float exponent = group.is_stranger(k) ? 0 : score - edge.target.largest;
      const float weight = fast_exp(exponent) * select(group.counts(k), 1, 0);
      const float kept = select(mask_.keeps(edge.target.dropout_word * own_.dropout_word), weight, 0);
      sum.g.add(kept, edge.g);
      sum.sloped_g.add(kept * slope, edge.g);
      sum.correction += weight * slope * edge.target.correction;
    }
  }

  __device__ void finish(const Sum& sum) const {
    const auto& [state, gradients] = job_;
    const float part = mask_.scale * sum.sloped_g.dot(state.x.load(source_, lane_));
    gradients.d_x.store(source_, lane_, sum.g * mask_.scale);
    gradients.d_source_scores[int64_t{source_} * state.layout.lanes + lane_] =
        lane_ == head_ ? part - sum.correction : part;
  }

 private:
  const Job& job_;
  int32_t source_, lane_, head_;
  SourceScore own_;
  DropoutMask mask_;
};

__device__ void finish_source(const BackwardJob& job, int64_t node, int32_t head) {
  const auto& [subgraph, state, gradients] = job;
  const HeadLayout layout = state.layout;
  float* parts = gradients.d_source_scores + node * layout.lanes;
  float d_source_score = 0;
  for (int32_t lane = head; lane < layout.lanes; lane += layout.heads) d_source_score += parts[lane];
  parts[head] = d_source_score;

  const int64_t target = scored_target(subgraph, node);
  const DropoutMask mask = subgraph.dropout.mask(Purpose::feature_dropout);
  for (int32_t lane = head; lane < layout.lanes; lane += layout.heads) {
    Slice d_x = gradients.d_x.load(node, lane);
    d_x.add(d_source_score, layout.gather(subgraph.a_source.data, lane));
    if (target >= 0) {
      d_x.add(gradients.d_target_scores[state.index(target, head)],
              layout.gather(subgraph.a_target.data, lane));
    }
    d_x = layout.drop(d_x, mask, node, lane);
    if (subgraph.d_features_write == Write::add) d_x += layout.gather(subgraph.d_features.row(node), lane);
    layout.scatter(d_x, subgraph.d_features.row(node), lane);
  }
}

/// A thread takes the same columns of the same node in each subgraph, so a shared d_features has no race.
__global__ void finish_sources_thread_per_head(__grid_constant__ InPlace<Batch<BackwardJob>> batch) {
  const auto [node, head] = row_and_lane(batch.jobs[0].state.layout.heads);
  for (int32_t i = 0; i < batch.size; ++i) {
    if (node < batch.jobs[i].subgraph.features.rows) finish_source(batch.jobs[i], node, head);
  }
}

/// d_a_source = Σ ds x and d_a_target = Σ dt x. A column is one of the quads in which x stores a node.
struct ScoreVectorTerms {
  using Total = QuadPair;

  BackwardJob job;

  __device__ QuadPair term(int64_t node, int32_t quad) const {
    const auto& [subgraph, state, gradients] = job;
    const int32_t head = quad % state.layout.heads;
    const int64_t target = scored_target(subgraph, node);
    const Quad x = state.x.data[node * Slices::quads_per_node(state.layout.lanes) + quad];
    return {x * gradients.d_source_scores[node * state.layout.lanes + head],
            x * (target >= 0 ? gradients.d_target_scores[state.index(target, head)] : 0)};
  }

  __device__ void finish(int32_t quad, const QuadPair& total) const {
    const HeadLayout layout = job.state.layout;
    for (int32_t k = 0; k < kQuad; ++k) {
      const int32_t column = layout.column(quad % layout.lanes, quad / layout.lanes * kQuad + k);
      if (column >= layout.columns) continue;
      job.subgraph.d_a_source.data[column] = total.first[k];
      if (job.state.scores_targets()) job.subgraph.d_a_target.data[column] = total.second[k];
    }
  }
};

AttentionGradients gradient_scratch(Device& device, const AttentionSubgraph& subgraph, HeadLayout layout) {
  const int64_t sources = subgraph.features.rows;
  const int64_t targets = subgraph.edges.by_target.rows;
  const int64_t quads_per_node = Slices::quads_per_node(layout.lanes);
  return {.g = {device.scratch<Quad>(targets * quads_per_node), layout.lanes},
          .targets = device.scratch<TargetTerms>(targets * layout.heads),
          .d_target_scores = device.scratch<float>(targets * layout.heads),
          .d_x = {device.scratch<Quad>(sources * quads_per_node), layout.lanes},
          .d_source_scores = device.scratch<float>(sources * layout.lanes)};
}

}  // namespace

void run(Device& device, const AttentionBackward& op) {
  std::vector<BackwardJob> jobs;
  MixedSweeps<AttentionBackwardSweep> sweeps;
  std::vector<ColumnSums<ScoreVectorTerms>> sums;
  for (const AttentionSubgraph& subgraph : op.subgraphs) {
    const AttentionState state = AttentionState::of(subgraph, op.heads, subgraph.state.data);
    const AttentionGradients gradients = gradient_scratch(device, subgraph, state.layout);
    jobs.push_back({subgraph, state, gradients});
    sweeps.add(subgraph.edges.by_source, subgraph.edges.source_tiles, state.layout.lanes, {state, gradients});
    sums.push_back({.terms = {jobs.back()},
                    .rows = subgraph.features.rows,
                    .columns = static_cast<int32_t>(Slices::quads_per_node(state.layout.lanes))});
  }
  launch_batches(device, prepare_targets_thread_per_head, jobs, [&](const BackwardJob& job) {
    return int64_t{job.subgraph.edges.by_target.rows} * op.heads;
  });
  std::move(sweeps).run(device);
  launch_batches(
      device, finish_sources_thread_per_head, jobs,
      [&](const BackwardJob& job) { return job.subgraph.features.rows * op.heads; }, JobOrder::kernel_loops);
  run_column_sums(device, std::move(sums));
}

}  // namespace metafuse::gpu
