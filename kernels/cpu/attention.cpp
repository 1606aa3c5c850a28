// Attention's work per node, around the loops of attention_edges.inl and attention_tiles.inl. Each pass first
// packs what its edges read into one record per node, and then sweeps.
#include "kernels/attention.h"

#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/attention_tiles.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr float kSlopeStep = 1 - kLeakySlope;

/// AttentionSubgraph::state. A source's record is x and its terms. A target's is its output before ELU, its
/// terms and 1 / Σ weight; with target scores, it also has the derivative of that output by its score.
template <class Shape>
struct State {
  RecordLayout<Shape> layout;
  float* data;
  int64_t sources, targets;
  bool scored;

  State(const Shape& shape, const AttentionSubgraph& subgraph)
      : layout{shape},
        data(subgraph.state.data),
        sources(subgraph.features.rows),
        targets(subgraph.edges.by_target.rows),
        scored(!subgraph.a_target.empty()) {}

  int64_t first_target() const { return kRowAlignment + sources * layout.source_size(); }
  int64_t first_derivative() const { return first_target() + targets * layout.target_size(); }
  int64_t size() const { return first_derivative() + (scored ? targets * layout.shape.stride : 0); }

  /// Non-zero where the forward pass took ShiftedWeights.
  float& shifted() const { return data[0]; }
  float* source(int64_t node) const { return data + kRowAlignment + node * layout.source_size(); }
  float* target(int64_t node) const { return data + first_target() + node * layout.target_size(); }
  float* derivative(int64_t node) const { return data + first_derivative() + node * layout.shape.stride; }
};

template <class Shape>
EdgeDropout edge_dropout(Context& context, const Shape& shape, const DropoutMask& mask,
                         const uint32_t* words) {
  auto* head_words = context.scratch<int32_t>(shape.period);
  for (int64_t c = 0; c < shape.period; ++c)
    head_words[c] = static_cast<int32_t>(mask.head_word(c % shape.heads));
  return {mask.threshold, head_words, words};
}

/// Writes the sources' records and words. False if a score is too large for these weights.
template <class Weights, class Shape>
bool pack_sources(Context& context, const AttentionSubgraph& subgraph, const State<Shape>& shared_state,
                  const DropoutSource& dropout_source, uint32_t* words) {
  const RowDropout dropout(context, dropout_source, shared_state.layout.shape.stride);
  const DropoutMask edge_mask = dropout_source.mask(Purpose::edge_dropout);
  std::atomic<bool> fits = true;
  context.for_ranges(shared_state.sources, 256, [&](Range nodes) {
    const State<Shape> state = shared_state;
    const Shape shape = state.layout.shape;
    const float* features = subgraph.features.data;
    const float* a_source = subgraph.a_source.data;
    for (int64_t node = nodes.begin; node < nodes.end; ++node) words[node] = edge_mask.column_word(node);
    for (int64_t node = nodes.begin; node < nodes.end; ++node) {
      float* record = state.source(node);
      float* scores = record + state.layout.first();
      const auto drop = dropout.on_row(node);
      sum_per_head(shape, scores, [&](int64_t c) {
        const Value x = drop(c, load(features + node * shape.stride + c));
        store(record + c, x);
        return x * load(a_source + c);
      });
      for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
        const Value score = load(scores + lane);
        if constexpr (!Weights::kShifted) {
          if (!hn::AllTrue(FloatTag(), Value(Weights::kLargestScore) > hn::Abs(score.lanes))) fits = false;
        }
        state.layout.set_terms(record, lane, Weights::of_source(score));
      }
    }
  });
  return fits;
}

/// Writes a target's terms into its sums.
template <class Weights, class Shape>
HWY_INLINE void start_target(const State<Shape>& state, const AttentionSubgraph& subgraph, int64_t row,
                             const Neighbours& sources, float* sums) {
  const RecordLayout<Shape> layout = state.layout;
  float* scores = sums + layout.first();
  if (state.scored) {
    const float* x = state.source(subgraph.edges.first_target + row);
    sum_per_head(layout.shape, scores,
                 [&](int64_t c) { return load(x + c) * load(subgraph.a_target.data + c); });
  }
  for (int64_t lane = 0; lane < layout.shape.period; lane += kLanes) {
    Terms terms = state.scored ? Weights::of_target(load(scores + lane)) : Weights::of_target(0.0F);
    if constexpr (Weights::kShifted) {
      // Finite, so that the shifts of two stretches with no edges can be subtracted.
      Value largest = -1e38F;
      for (int64_t k = 0; k < sources.count; ++k)
        largest = max_of(largest, layout.terms(sources.row(k), lane).first);
      terms.second = leaky_relu(largest + terms.first);
    }
    layout.set_terms(sums, lane, terms);
  }
}

/// Adds a later piece's sums, after bringing both to the larger of their shifts.
template <bool kShifted, bool kRising, class Shape>
void merge_sums(const RecordLayout<Shape>& layout, float* sums, const float* later) {
  for (int64_t lane = 0; lane < layout.shape.period; lane += kLanes) {
    Value scale = 1.0F;
    Value later_scale = 1.0F;
    if constexpr (kShifted) {
      const Value shift = layout.terms(sums, lane).second;
      const Value later_shift = layout.terms(later, lane).second;
      const Value larger = max_of(shift, later_shift);
      scale = exp_of(shift - larger);
      later_scale = exp_of(later_shift - larger);
      store(sums + layout.second() + lane, larger);
    }
    const auto merge = [&](int64_t at) {
      store(sums + at, load(sums + at) * scale + load(later + at) * later_scale);
    };
    merge(layout.tally() + lane);
    if constexpr (kRising) merge(layout.rising_tally() + lane);
    for (int64_t c = lane; c < layout.shape.stride; c += layout.shape.period) {
      merge(c);
      if constexpr (kRising) merge(layout.rising_row() + c);
    }
  }
}

template <Pass kPass, class Weights, class Shape>
void sweep_targets(Context& context, const AttentionSubgraph& subgraph, const State<Shape> state,
                   const DropoutMask mask, const uint32_t* source_words) {
  const RecordLayout<Shape> layout = state.layout;
  const Csr& edges = subgraph.edges.by_target;
  const EdgeDropout dropout = edge_dropout(context, layout.shape, mask, source_words);
  const auto sum = [&](int64_t row, EdgeRange range, float* sums) {
    const Neighbours sources = neighbours_in(edges, range, state.source(0), layout.source_size());
    start_target<Weights>(state, subgraph, row, sources, sums);
    sum_edges<kPass, Weights>(layout, sources, sums, dropout,
                              mask.row_word(subgraph.edges.first_target + row), sums);
  };
  const auto merge = [&](float* sums, const float* later) {
    merge_sums<Weights::kShifted, kPass == Pass::train_scored>(layout, sums, later);
  };
  const auto finish = [&](int64_t row, const float* sums, int64_t /*block*/) {
    const Shape shape = layout.shape;
    float* out = subgraph.out.data + row * shape.stride;
    float* record = state.target(row);
    float* derivative = state.derivative(row);
    for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
      const Value inverse = edges.degree(row) == 0 ? 0.0F : 1.0F / load(sums + layout.tally() + lane);
      const Value scale = inverse * mask.scale;
      if constexpr (kPass != Pass::evaluate) {
        layout.set_terms(record, lane, layout.terms(sums, lane));
        store(record + layout.extra() + lane, inverse);
      }
      for (int64_t c = lane; c < shape.stride; c += shape.period) {
        const Value mean = load(sums + c) * scale;
        store(out + c, elu(mean));
        if constexpr (kPass != Pass::evaluate) store(record + c, mean);
        if constexpr (kPass == Pass::train_scored) {
          const Value rising_share = load(sums + layout.rising_tally() + lane) * inverse;
          store(derivative + c,
                (load(sums + layout.rising_row() + c) * scale - rising_share * mean) * kSlopeStep);
        }
      }
    }
  };
  // A row's shift is found from its own list.
  if constexpr (!Weights::kShifted) {
    if (const Tiles& tiles = subgraph.edges.target_tiles; !tiles.empty()) {
      const auto end_of = [&](int64_t row, float* sums) {
        start_target<Weights>(state, subgraph, row, {}, sums);
        return EdgeEnd{sums, mask.row_word(subgraph.edges.first_target + row)};
      };
      return sweep_tiles<kPass, Weights>(context, tiles, layout, state.source(0), dropout, end_of, merge,
                                         finish);
    }
  }
  sweep(context, edges, layout.sums_size(), sum, merge, finish);
}

template <class Weights, class Shape>
bool forward(Context& context, const Shape& shape, const AttentionSubgraph& subgraph, bool training) {
  context.reuse_scratch();
  const State<Shape> state(shape, subgraph);
  const DropoutSource dropout = training ? subgraph.dropout : DropoutSource{};
  auto* words = context.scratch<uint32_t>(state.sources);
  if (!pack_sources<Weights>(context, subgraph, state, dropout, words)) return false;
  state.shifted() = Weights::kShifted ? 1 : 0;
  const DropoutMask mask = dropout.mask(Purpose::edge_dropout);
  if (!training) {
    sweep_targets<Pass::evaluate, Weights>(context, subgraph, state, mask, words);
  } else if (state.scored) {
    sweep_targets<Pass::train_scored, Weights>(context, subgraph, state, mask, words);
  } else {
    sweep_targets<Pass::train, Weights>(context, subgraph, state, mask, words);
  }
  return true;
}

/// What the backward sweep reads of the targets.
struct PackedTargets {
  float* records;   ///< g and D, each with the softmax's divisor folded in, and the terms.
  float* d_scores;  ///< A period of floats each.
  uint32_t* words;
};

template <class Shape>
PackedTargets pack_targets(Context& context, const AttentionSubgraph& subgraph,
                           const State<Shape>& shared_state, const DropoutMask& mask) {
  const int64_t targets = shared_state.targets;
  const PackedTargets packed{context.scratch(targets * shared_state.layout.target_size()),
                             context.scratch(targets * shared_state.layout.shape.period),
                             context.scratch<uint32_t>(targets)};
  context.for_ranges(targets, 256, [&](Range rows) {
    const State<Shape> state = shared_state;
    const RecordLayout<Shape> layout = state.layout;
    const Shape shape = layout.shape;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      packed.words[row] = mask.row_word(subgraph.edges.first_target + row);
      const float* saved = state.target(row);
      const float* out = subgraph.out.data + row * shape.stride;
      const float* d_out = subgraph.d_out.data + row * shape.stride;
      float* record = packed.records + row * layout.target_size();
      sum_per_head(shape, record + layout.extra(), [&](int64_t c) {
        const Value g = load(d_out + c) * elu_slope(load(out + c));
        store(record + c, g);
        return g * load(saved + c);
      });
      if (state.scored) {
        const float* derivative = state.derivative(row);
        sum_per_head(shape, packed.d_scores + row * shape.period,
                     [&](int64_t c) { return load(record + c) * load(derivative + c); });
      }
      for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
        const Value inverse = load(saved + layout.extra() + lane);
        const Value scale = inverse * mask.scale;
        layout.set_terms(record, lane, layout.terms(saved, lane));
        store(record + layout.extra() + lane, load(record + layout.extra() + lane) * inverse);
        for (int64_t c = lane; c < shape.stride; c += shape.period)
          store(record + c, load(record + c) * scale);
      }
    }
  });
  return packed;
}

template <class Weights, class Shape>
void backward(Context& context, const Shape& shape, const AttentionSubgraph& subgraph) {
  context.reuse_scratch();
  const State<Shape> state(shape, subgraph);
  const RecordLayout<Shape> layout = state.layout;
  const Csr& edges = subgraph.edges.by_source;
  const DropoutMask mask = subgraph.dropout.mask(Purpose::edge_dropout);
  const PackedTargets targets = pack_targets(context, subgraph, state, mask);
  const EdgeDropout dropout = edge_dropout(context, shape, mask, targets.words);
  const RowDropout feature_dropout(context, subgraph.dropout, shape.stride);
  // Each block of sources has its own d_a_source and d_a_target.
  const Tiles& tiles = subgraph.edges.source_tiles;
  const Blocks blocks = tiles.empty() ? row_blocks(edges) : row_blocks(tiles.slots, kTileListing);
  const Matrix<float> d_a = context.scratch_rows(blocks.count(), 2 * shape.stride);
  std::fill_n(d_a.data, d_a.flat().size, 0.0F);

  const auto sum = [&](int64_t source, EdgeRange range, float* sums) {
    sum_edges<Pass::backward, Weights>(layout,
                                       neighbours_in(edges, range, targets.records, layout.target_size()),
                                       state.source(source), dropout, mask.column_word(source), sums);
  };
  const auto merge = [&](float* sums, const float* later) { merge_sums<false, true>(layout, sums, later); };
  const auto finish = [&](int64_t source, float* sums, int64_t block) {
    const auto sloped = [&](int64_t all, int64_t rising) {
      return load(sums + all) * kLeakySlope + load(sums + rising) * kSlopeStep;
    };
    const float* x = state.source(source);
    float* dots = sums + layout.first();
    sum_per_head(shape, dots, [&](int64_t c) { return sloped(c, layout.rising_row() + c) * load(x + c); });
    const int64_t row = source - subgraph.edges.first_target;
    const bool is_target = state.scored && row >= 0 && row < state.targets;
    const auto drop = feature_dropout.on_row(source);
    const float* a_source = subgraph.a_source.data;
    const float* a_target = subgraph.a_target.data;
    const Write write = subgraph.d_features_write;
    float* d_features = subgraph.d_features.data + source * shape.stride;
    float* d_a_source = d_a.row(block);
    float* d_a_target = d_a_source + shape.stride;
    for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
      const Value d_source_score =
          load(dots + lane) - sloped(layout.tally() + lane, layout.rising_tally() + lane);
      const Value d_target_score = is_target ? load(targets.d_scores + row * shape.period + lane) : 0.0F;
      for (int64_t c = lane; c < shape.stride; c += shape.period) {
        Value d_x = multiply_add(d_source_score, load(a_source + c), load(sums + c));
        add_to(d_a_source + c, d_source_score * load(x + c));
        if (is_target) {
          d_x = multiply_add(d_target_score, load(a_target + c), d_x);
          add_to(d_a_target + c, d_target_score * load(x + c));
        }
        write_to(d_features + c, drop(c, d_x), write);
      }
    }
  };
  if (tiles.empty()) {
    sweep(context, edges, layout.sums_size(), sum, merge, finish);
  } else {
    const auto end_of = [&](int64_t source, float* /*sums*/) {
      return EdgeEnd{state.source(source), mask.column_word(source)};
    };
    sweep_tiles<Pass::backward, Weights>(context, tiles, layout, targets.records, dropout, end_of, merge,
                                         finish);
  }
  sum_partials(d_a, 0, shape.stride, subgraph.d_a_source.data);
  if (state.scored) sum_partials(d_a, shape.stride, shape.stride, subgraph.d_a_target.data);
}

bool is_tuned(const AnyShape& shape) {
  return shape.heads == TunedShape::heads && shape.stride == TunedShape::stride;
}

}  // namespace

int64_t state_size(const AttentionSubgraph& subgraph, int32_t heads) {
  return State(AnyShape(heads, subgraph.features.stride()), subgraph).size();
}

void execute(Context& context, const Attention& op) {
  for (const AttentionSubgraph& subgraph : op.subgraphs) {
    const AnyShape shape(op.heads, subgraph.features.stride());
    const bool done = is_tuned(shape) ? forward<FactoredWeights>(context, TunedShape(), subgraph, op.training)
                                      : forward<FactoredWeights>(context, shape, subgraph, op.training);
    if (!done) forward<ShiftedWeights>(context, shape, subgraph, op.training);
  }
}

void execute(Context& context, const AttentionBackward& op) {
  for (const AttentionSubgraph& subgraph : op.subgraphs) {
    const AnyShape shape(op.heads, subgraph.features.stride());
    if (State(shape, subgraph).shifted() != 0) {
      backward<ShiftedWeights>(context, shape, subgraph);
    } else if (is_tuned(shape)) {
      backward<FactoredWeights>(context, TunedShape(), subgraph);
    } else {
      backward<FactoredWeights>(context, shape, subgraph);
    }
  }
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
