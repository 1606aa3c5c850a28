// A target's softmax has the heads in a vector's lanes, and stays in its worker's cache. The backward pass
// takes it again, and leaves two numbers for each pair and head, which a sweep gathers by source.
#include "kernels/instance_attention.h"

#include <limits>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/instance_attention.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kTargetsPerJob = 16;
constexpr int64_t kPairTile = 8;

/// The heads, rounded up to whole vectors.
int64_t head_lanes(const InstanceAttention& op) { return ceil_div(op.scores.columns, kLanes) * kLanes; }

/// Two numbers for each head of some pairs or instances.
struct HeadTerms {
  float* data;
  int64_t lanes;

  HWY_INLINE float* first(int64_t index) const { return data + 2 * lanes * index; }
  HWY_INLINE float* second(int64_t index) const { return first(index) + lanes; }
};

class InstanceDropout {
 public:
  InstanceDropout(Context& context, const InstanceAttention& op)
      : mask(op.dropout.mask(Purpose::edge_dropout)),
        head_words(context.scratch<int32_t>(head_lanes(op))),
        place_words(context.scratch<uint32_t>(op.instances.most_instances)) {
    for (int64_t head = 0; head < head_lanes(op); ++head)
      head_words[head] = static_cast<int32_t>(mask.head_word(head));
    for (int64_t place = 0; place < op.instances.most_instances; ++place)
      place_words[place] = mask.column_word(place);
  }

  DropoutMask mask;
  int32_t* head_words;
  uint32_t* place_words;
};

/// One target's instances and pairs.
class TargetInstances {
 public:
  TargetInstances(const InstanceAttention& op, int64_t target)
      : target_(target),
        scores_(op.scores),
        length_(op.instances.length),
        count_(op.instances.offsets[target + 1] - op.instances.offsets[target]),
        members_(op.instances.members.data + op.instances.offsets[target] * length_),
        rows_{op.instances.pairs.by_target.neighbours.data + op.instances.pairs.by_target.offsets[target],
              op.instances.pairs.by_target.degree(target), op.x.data, op.x.stride()} {}

  const Neighbours& rows() const { return rows_; }

  /// Gives each pair its weight, the sum of p m, as its first term. Gives each instance p k, with k
  /// LeakyReLU's slope, and p k m.
  template <bool kForBackward>
  void weigh(const InstanceDropout& dropout, HeadTerms pairs, HeadTerms instances) const {
    const Words threshold = splat_word(dropout.mask.threshold);
    for (int64_t head = 0; head < pairs.lanes; head += kLanes) {
      for (int64_t pair = 0; pair < rows_.count; ++pair) {
        store(pairs.first(pair) + head, Value());
        store(pairs.second(pair) + head, load(scores_.row(rows_.ids[pair]) + head));
        if (head == 0) prefetch_row(rows_.row(pair), rows_.stride);
      }
      Value largest = std::numeric_limits<float>::lowest();
      for (int64_t e = 0; e < count_; ++e) {
        const Value sum = sum_of_seconds(pairs, e, head);
        const Value score = select(sum > 0.0F, sum, sum * kInstanceSlope);
        store(instances.first(e) + head, score);
        largest = max_of(largest, score);
      }
      Value total;
      for (int64_t e = 0; e < count_; ++e) {
        const Value power = exp_of(load(instances.first(e) + head) - largest);
        store(instances.second(e) + head, power);
        total = total + power;
      }
      const Value inverse = 1.0F / total;
      const Words words =
          multiply_words(splat_word(dropout.mask.row_word(target_)), load_words(dropout.head_words + head));
      for (int64_t e = 0; e < count_; ++e) {
        const Value share = load(instances.second(e) + head) * inverse;
        const Value kept =
            share * where(keeps(words, splat_word(dropout.place_words[e]), threshold), dropout.mask.scale);
        for (const int32_t pair : members(e)) add_to(pairs.first(pair) + head, kept);
        if constexpr (kForBackward) {
          const Value slope = select(load(instances.first(e) + head) > 0.0F, 1.0F, kInstanceSlope);
          store(instances.first(e) + head, share * slope);
          store(instances.second(e) + head, kept * slope);
        }
      }
    }
  }

  /// Gives each pair ⟨g, x⟩, its weight's gradient, as its second term. `by_column` is g's transpose.
  void take_dots(const float* by_column, int32_t columns, HeadTerms pairs) const {
    for (int64_t first = 0; first < rows_.count; first += kPairTile) {
      const int64_t size = std::min(kPairTile, rows_.count - first);
      const float* x[kPairTile];
      for (int64_t k = 0; k < kPairTile; ++k) x[k] = rows_.row(first + std::min(k, size - 1));
      for (int64_t head = 0; head < pairs.lanes; head += kLanes) {
        Value dots[kPairTile];
        for (int64_t c = 0; c < columns; ++c) {
          const Value g = load(by_column + c * pairs.lanes + head);
          for (int64_t k = 0; k < kPairTile; ++k) dots[k] = multiply_add(g, x[k][c], dots[k]);
        }
        for (int64_t k = 0; k < kPairTile; ++k) {
          if (k < size) store(pairs.second(first + k) + head, dots[k]);
        }
      }
    }
  }

  /// Replaces those dot products with the gradients of the pairs' scores.
  void undo_softmax(HeadTerms pairs, HeadTerms instances) const {
    for (int64_t head = 0; head < pairs.lanes; head += kLanes) {
      for (int64_t e = 0; e < count_; ++e)
        store(instances.second(e) + head, load(instances.second(e) + head) * sum_of_seconds(pairs, e, head));
      Value mean;
      for (int64_t pair = 0; pair < rows_.count; ++pair) {
        mean = multiply_add(load(pairs.first(pair) + head), load(pairs.second(pair) + head), mean);
        store(pairs.second(pair) + head, Value());
      }
      for (int64_t e = 0; e < count_; ++e) {
        const Value gradient = load(instances.second(e) + head) - load(instances.first(e) + head) * mean;
        for (const int32_t pair : members(e)) add_to(pairs.second(pair) + head, gradient);
      }
    }
  }

 private:
  HWY_INLINE std::span<const int32_t> members(int64_t instance) const {
    return {members_ + instance * length_, static_cast<size_t>(length_)};
  }

  HWY_INLINE Value sum_of_seconds(HeadTerms pairs, int64_t instance, int64_t head) const {
    Value sum;
    for (const int32_t pair : members(instance)) sum = sum + load(pairs.second(pair) + head);
    return sum;
  }

  int64_t target_;
  Matrix<const float> scores_;
  int64_t length_, count_;
  const int32_t* members_;
  Neighbours rows_;
};

/// Calls visit(target, room), where the room is `floats` of the worker's own.
template <class Visit>
void for_each_target(Context& context, const InstancePlan& plan, int64_t floats, const Visit& visit) {
  float* rooms = context.scratch(context.threads() * padded(floats));
  const Blocks blocks(plan.pairs.by_target.rows, kTargetsPerJob);
  context.parallel_for(blocks.count(), [&](int64_t block, int worker) {
    for (int64_t target = blocks[block].begin; target < blocks[block].end; ++target)
      visit(target, rooms + worker * padded(floats));
  });
}

/// Writes one target's rows of g, the gradient before ELU, and their transpose.
void undo_instance_elu(const InstanceAttentionBackward& op, int64_t target, Matrix<float> g,
                       float* by_column) {
  const int64_t heads = op.forward.scores.columns;
  const int64_t lanes = head_lanes(op.forward);
  if (lanes > heads) std::fill_n(by_column, g.columns * lanes, 0.0F);
  for (int64_t head = 0; head < heads; ++head) {
    const int64_t row = target * heads + head;
    const float* d_out = op.d_out.row(row);
    const float* out = op.forward.out.row(row);
    float* own = g.row(row);
    for (int64_t c = 0; c < g.stride(); c += kLanes)
      store(own + c, load(d_out + c) * elu_slope(load(out + c)));
    std::fill(own + g.columns, own + g.stride(), 0.0F);
    for (int64_t c = 0; c < g.columns; ++c) by_column[c * lanes + head] = own[c];
  }
}

/// A source's sums are its row of d_x, and then its row of d_scores.
void gather_by_source(Context& context, const InstanceAttentionBackward& op, Matrix<const float> g,
                      HeadTerms pairs) {
  const Csr& edges = op.forward.instances.pairs.by_source;
  const View<const int32_t> source_pairs = op.forward.instances.source_pairs;
  const int64_t heads = op.forward.scores.columns;
  const int64_t stride = g.stride();
  const auto sum = [=](int64_t /*row*/, EdgeRange range, float* sums) {
    for_register_runs(stride / kLanes, [&](auto count, int64_t first) {
      constexpr int64_t kTargetsAhead = 2;
      constexpr int64_t kPairsAhead = 8;
      Value totals[count()];
      for (int64_t edge = range.begin; edge < range.end; ++edge) {
        const int64_t last = source_pairs.size - 1;
        __builtin_prefetch(pairs.first(source_pairs[std::min(edge + kPairsAhead, last)]));
        const float* ahead =
            g.row(edges.neighbours[std::min(edge + kTargetsAhead, last)] * heads) + first * kLanes;
        const float* from = g.row(edges.neighbours[edge] * heads) + first * kLanes;
        const float* weights = pairs.first(source_pairs[edge]);
        for (int64_t head = 0; head < heads; ++head) {
          prefetch_row(ahead + head * stride, count() * kLanes);
          for (int v = 0; v < count(); ++v)
            totals[v] = multiply_add(weights[head], load(from + head * stride + v * kLanes), totals[v]);
        }
      }
      for (int v = 0; v < count(); ++v) store(sums + (first + v) * kLanes, totals[v]);
    });
    for (int64_t head = 0; head < pairs.lanes; head += kLanes) {
      Value total;
      for (int64_t edge = range.begin; edge < range.end; ++edge)
        total = total + load(pairs.second(source_pairs[edge]) + head);
      store(sums + stride + head, total);
    }
  };
  sweep(context, edges, stride + pairs.lanes, sum, adding(stride + pairs.lanes),
        [&](int64_t row, const float* sums, int64_t /*block*/) {
          std::copy_n(sums, g.columns, op.d_x.row(row));
          std::copy_n(sums + stride, heads, op.d_scores.row(row));
        });
}

}  // namespace

void execute(Context& context, const InstanceAttention& op) {
  const InstanceDropout dropout(context, op);
  const int64_t heads = op.scores.columns;
  const int64_t lanes = head_lanes(op);
  const int64_t instance_floats = 2 * lanes * op.instances.most_instances;
  const int64_t floats = instance_floats * (1 + op.instances.length);
  for_each_target(context, op.instances, floats, [&](int64_t index, float* room) {
    const TargetInstances target(op, index);
    const HeadTerms pairs{room + instance_floats, lanes};
    target.weigh<false>(dropout, pairs, {room, lanes});
    for (int64_t head = 0; head < heads; ++head) {
      float* out = op.out.row(index * heads + head);
      for_register_runs(op.out.stride() / kLanes, [&](auto count, int64_t first) {
        gather<count()>(
            target.rows(), first * kLanes, kLanes,
            [&](int64_t pair) { return Value(pairs.first(pair)[head]); }, out, Write::assign);
      });
      for (int64_t c = 0; c < op.out.stride(); c += kLanes) store(out + c, elu(load(out + c)));
    }
  });
}

void execute(Context& context, const InstanceAttentionBackward& op) {
  const InstancePlan& plan = op.forward.instances;
  const InstanceDropout dropout(context, op.forward);
  const int64_t lanes = head_lanes(op.forward);
  const Matrix<float> g = context.scratch_rows(op.d_out.rows, op.d_out.columns);
  const HeadTerms all_pairs{context.scratch(2 * lanes * plan.source_pairs.size), lanes};
  const int64_t instance_floats = 2 * lanes * plan.most_instances;
  for_each_target(context, plan, instance_floats + g.columns * lanes, [&](int64_t index, float* room) {
    const TargetInstances target(op.forward, index);
    const HeadTerms pairs{all_pairs.first(plan.pairs.by_target.offsets[index]), lanes};
    const HeadTerms instances{room, lanes};
    float* by_column = room + instance_floats;
    target.weigh<true>(dropout, pairs, instances);
    undo_instance_elu(op, index, g, by_column);
    target.take_dots(by_column, g.columns, pairs);
    target.undo_softmax(pairs, instances);
  });
  gather_by_source(context, op, g, all_pairs);
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
