// Attention's forward pass: one launch prepares every node, and one sweep does all the rest.
#include <cfloat>

#include "kernels/cuda/attention_state.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/tile_sweep.h"

namespace metafuse::gpu {
namespace {

struct PrepareJob {
  AttentionSubgraph subgraph;
  AttentionState state;
};

/// Applies feature dropout, and scores each node as a source and as a target.
__global__ void prepare_sources_thread_per_head(__grid_constant__ InPlace<Batch<PrepareJob>> batch) {
  const AttentionSubgraph& subgraph = batch.mine().subgraph;
  const AttentionState& state = batch.mine().state;
  const HeadLayout layout = state.layout;
  const auto [node, head] = row_and_lane(layout.heads);
  if (thread_index() == 0) *state.edge_mask = subgraph.dropout.mask(Purpose::edge_dropout);
  if (node >= subgraph.features.rows) return;

  const DropoutMask feature_mask = subgraph.dropout.mask(Purpose::feature_dropout);
  const int64_t target = scored_target(subgraph, node);
  float source_score = 0;
  float target_score = 0;
  for (int32_t lane = head; lane < layout.lanes; lane += layout.heads) {
    const Slice x = layout.drop(layout.gather(subgraph.features.row(node), lane), feature_mask, node, lane);
    source_score += x.dot(layout.gather(subgraph.a_source.data, lane));
    if (target >= 0) target_score += x.dot(layout.gather(subgraph.a_target.data, lane));
    state.x.store(node, lane, x);
  }
  const DropoutMask edge_mask = subgraph.dropout.mask(Purpose::edge_dropout);
  state.source_scores[state.index(node, head)] = {source_score,
                                                  edge_mask.column_word(node) * edge_mask.head_word(head)};
  if (target >= 0) state.target_scores[state.index(target, head)] = target_score;
}

/// Online softmax: sums of weights exp(score − largest), rescaled whenever the largest score rises, so that
/// no score is too large or too small. Only training fills the sloped sums.
struct SoftmaxSum {
  Slice sum{}, sloped_sum{};
  float largest = -FLT_MAX;  ///< Finite, so that two empty sums merge.
  float total = 0, sloped_total = 0;
  float unused = 0;  ///< With padding in its place, nvcc stores the struct a byte at a time.

  __device__ void raise_largest(float score) {
    const float raised = fmaxf(largest, score);
    const float factor = fast_exp(largest - raised);
    largest = raised;
    sum = sum * factor;
    sloped_sum = sloped_sum * factor;
    total *= factor;
    sloped_total *= factor;
  }

  __device__ void merge(const SoftmaxSum& later) {
    raise_largest(later.largest);
    const float factor = fast_exp(later.largest - largest);
    sum.add(factor, later.sum);
    sloped_sum.add(factor, later.sloped_sum);
    total += factor * later.total;
    sloped_total += factor * later.sloped_total;
  }
};

/// Scores, softmax, edge dropout, aggregation and ELU.
template <bool kTraining>
class AttentionSweep {
 public:
  using Sum = SoftmaxSum;

  struct Job {
    AttentionState state;
    Matrix<float> out;
    int32_t first_target = 0;
  };

  struct Edge {
    Slice x;
    SourceScore source;
  };

  __device__ AttentionSweep(const Job& job, int32_t target, int32_t lane)
      : job_(job),
        target_(target),
        lane_(lane),
        head_(lane % job.state.layout.heads),
        target_score_(job.state.target_score(target, head_)) {
    if constexpr (kTraining) {
      mask_ = *job.state.edge_mask;
      target_word_ = mask_.row_word(int64_t{job.first_target} + target);
    }
  }

  __device__ Edge load(int32_t source) const {
    return {job_.state.x.load(source, lane_),
            *skip_rows(job_.state.source_scores + head_, source, job_.state.layout.heads)};
  }

  template <class Group>
  __device__ void add(Sum& sum, const Group& group) const {
    float scores[kGroupEdges];
    float largest = -FLT_MAX;
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      scores[k] = leaky_relu(group.edges[k].source.score + target_score_);
      largest = fmaxf(largest, group.is_stranger(k) ? -FLT_MAX : scores[k]);
    }
    sum.raise_largest(largest);
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      const Edge& edge = group.edges[k];
      const float weight = select(group.counts(k), fast_exp(scores[k] - sum.largest), 0);
      sum.total += weight;
      if constexpr (kTraining) {
        const float slope = leaky_slope(scores[k]);
        const float kept = select(mask_.keeps(target_word_ * edge.source.dropout_word), weight, 0);
        sum.sum.add(kept, edge.x);
        sum.sloped_sum.add(kept * slope, edge.x);
        sum.sloped_total += weight * slope;
      } else {
        sum.sum.add(weight, edge.x);
      }
    }
  }

  __device__ void finish(const Sum& sum) const {
    const AttentionState& state = job_.state;
    const float inverse_total = sum.total == 0 ? 0 : 1 / sum.total;
    const float scale = inverse_total * mask_.scale;
    Slice out = sum.sum * scale;
    if constexpr (kTraining) {
      state.sums.store(target_, lane_, out);
      if (state.scores_targets()) state.sloped_sums.store(target_, lane_, sum.sloped_sum * scale);
      if (lane_ == head_) {
        state.softmax[state.index(target_, head_)] = {sum.largest, inverse_total,
                                                      sum.sloped_total * inverse_total};
      }
    }
    for (int32_t k = 0; k < kSliceDims; ++k) out[k] = elu(out[k]);
    state.layout.scatter(out, job_.out.row(target_), lane_);
  }

 private:
  const Job& job_;
  int32_t target_, lane_, head_;
  float target_score_;
  DropoutMask mask_;
  uint32_t target_word_ = 0;
};

template <bool kTraining>
void sweep_targets(Device& device, const std::vector<PrepareJob>& jobs) {
  MixedSweeps<AttentionSweep<kTraining>> sweeps;
  for (const auto& [subgraph, state] : jobs) {
    const EdgePlan& edges = subgraph.edges;
    sweeps.add(edges.by_target, edges.target_tiles, state.layout.lanes,
               {state, subgraph.out, edges.first_target});
  }
  std::move(sweeps).run(device);
}

}  // namespace

int64_t attention_state_size(const AttentionSubgraph& subgraph, int32_t heads) {
  return AttentionState::of(subgraph, heads, nullptr).size;
}

void run(Device& device, const Attention& op) {
  std::vector<PrepareJob> jobs;
  for (AttentionSubgraph subgraph : op.subgraphs) {
    if (!op.training) subgraph.dropout = {};
    jobs.push_back({subgraph, AttentionState::of(subgraph, op.heads, subgraph.state.data)});
  }
  launch_batches(device, prepare_sources_thread_per_head, jobs, [&](const PrepareJob& job) {
    return std::max<int64_t>(1, job.subgraph.features.rows * op.heads);
  });
  if (op.training) {
    sweep_targets<true>(device, jobs);
  } else {
    sweep_targets<false>(device, jobs);
  }
}

}  // namespace metafuse::gpu
