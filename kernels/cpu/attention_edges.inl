// The loop over edges that attention's forward and backward sweeps share.
//
// Lanes span the heads. Heads are interleaved, so one vector of weights serves every vector of a row that
// lies a whole number of periods away, and a dot product per head needs no shuffle.
#if defined(MF_CPU_ATTENTION_EDGES) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_ATTENTION_EDGES
#undef MF_CPU_ATTENTION_EDGES
#else
#define MF_CPU_ATTENTION_EDGES
#endif

#include <numeric>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

/// `period` is the number of floats after which the lanes meet the same heads again. A value per head is
/// kept as one period of floats, in which the heads repeat.
struct AnyShape {
  int64_t heads, stride, period;

  AnyShape(int64_t head_count, int64_t row_stride)
      : heads(head_count), stride(row_stride), period(std::min(std::lcm(heads, kLanes), stride)) {}
};

/// 8 heads of 8, known to the compiler.
struct TunedShape {
  static constexpr int64_t heads = 8, stride = 64, period = std::max(heads, kLanes);
};

/// Writes a period of floats: each head's sum of term(column).
template <class Shape, class Term>
HWY_INLINE void sum_per_head(const Shape& shape, float* out, const Term& term) {
  for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
    Value sum;
    for (int64_t column = lane; column < shape.stride; column += shape.period) sum = sum + term(column);
    store(out + lane, sum);
  }
  for (int64_t c = shape.period - 1; c >= shape.heads; --c) out[c - shape.heads] += out[c];
  for (int64_t c = shape.heads; c < shape.period; ++c) out[c] = out[c - shape.heads];
}

/// A node's two terms in the softmax weight of its edges, per head.
struct Terms {
  Value first, second;
};

struct EdgeWeight {
  Value weight;
  Mask rising;  ///< Where s + t > 0.
};

/// exp(LeakyReLU(s + t)) = e^t max(e^s, e^0.2s e^-0.8t), and the softmax cancels e^t. So an edge needs one
/// product and no exponential. A t beyond every s acts like the nearest that is, which keeps weights finite.
struct FactoredWeights {
  static constexpr bool kShifted = false;
  static constexpr float kLargestScore = 25;

  static HWY_INLINE Terms of_source(Value s) { return {exp_of(s), exp_of(s * kLeakySlope)}; }
  static HWY_INLINE Terms of_target(Value t) {
    constexpr float kBeyond = kLargestScore + 1;
    const Value nearest = select(t > kBeyond, kBeyond, select(Value(-kBeyond) > t, -kBeyond, t));
    return {1.0F, exp_of(nearest * (kLeakySlope - 1))};
  }
  static HWY_INLINE EdgeWeight of_edge(Terms source, Terms target) {
    const Value falling = source.second * target.second;
    return {max_of(source.first, falling), source.first > falling};
  }
};

/// The usual form, for any scores. A target's second term is the largest exponent among its edges.
struct ShiftedWeights {
  static constexpr bool kShifted = true;

  static HWY_INLINE Terms of_source(Value s) { return {s, 0.0F}; }
  static HWY_INLINE Terms of_target(Value t) { return {t, 0.0F}; }
  static HWY_INLINE EdgeWeight of_edge(Terms a, Terms b) {
    const Value score = a.first + b.first;
    // Rounded before the shift, as the largest exponent was: a fused product would differ from it.
    return {exp_of(max_of(score, score * kLeakySlope) - (a.second + b.second)), score > 0.0F};
  }
};

enum class Pass : std::uint8_t {
  evaluate,      ///< No dropout and no rising sums.
  train,         ///< No rising sums: without target scores, nothing needs them.
  train_scored,  ///< Everything.
  backward,      ///< Everything, and each edge is tallied at its neighbour's D.
};

/// Where things lie in a node's record: its row, its terms and one more value per head.
template <class Shape>
struct RecordLayout {
  Shape shape;

  int64_t first() const { return shape.stride; }
  int64_t second() const { return first() + shape.period; }
  int64_t extra() const { return second() + shape.period; }
  int64_t source_size() const { return extra(); }
  int64_t target_size() const { return extra() + shape.period; }

  HWY_INLINE Terms terms(const float* record, int64_t lane) const {
    return {load(record + first() + lane), load(record + second() + lane)};
  }
  HWY_INLINE void set_terms(float* record, int64_t lane, Terms terms) const {
    store(record + first() + lane, terms.first);
    store(record + second() + lane, terms.second);
  }

  // A row's sums are a target's record, whose row is Σ weight · keep · neighbour and whose extra is the
  // tally Σ weight, followed by those two over the rising edges alone.
  int64_t tally() const { return extra(); }
  int64_t rising_row() const { return target_size(); }
  int64_t rising_tally() const { return rising_row() + shape.stride; }
  int64_t sums_size() const { return rising_tally() + shape.period; }
};

/// The edge-dropout mask as one end of the edges sees it.
struct EdgeDropout {
  int32_t threshold = 0;
  const int32_t* head_words = nullptr;        ///< A period of them.
  const uint32_t* neighbour_words = nullptr;  ///< One per node at the other end.
};

/// A node as its edges see it.
struct EdgeEnd {
  const float* record;  ///< Holds its terms.
  uint32_t word;
};

constexpr bool has_rising_sums(Pass pass) { return pass == Pass::train_scored || pass == Pass::backward; }

/// What an edge's row is multiplied by, in a node's two sums.
struct KeptWeights {
  Value all, rising;
};

/// Weighs and tallies one node's edges, for the heads in the vector at `lane`.
template <Pass kPass, class Weights, class Shape>
struct EdgeWeigher {
  Terms own_terms;
  Words own_words;
  Value tally, rising_tally;

  HWY_INLINE EdgeWeigher(RecordLayout<Shape> layout, EdgeEnd own, const EdgeDropout& dropout, int64_t lane)
      : own_terms(layout.terms(own.record, lane)), own_words(splat_word(own.word)) {
    if constexpr (kPass != Pass::evaluate)
      own_words = multiply_words(own_words, load_words(dropout.head_words + lane));
  }

  /// `gate` passes a weight on, or makes it zero for a node that is no neighbour.
  template <class Gate>
  HWY_INLINE KeptWeights weigh(RecordLayout<Shape> layout, const float* record, int64_t lane,
                               const EdgeDropout& dropout, int32_t neighbour, const Gate& gate) {
    const Terms terms = layout.terms(record, lane);
    const auto [ungated, rising] =
        kPass == Pass::backward ? Weights::of_edge(own_terms, terms) : Weights::of_edge(terms, own_terms);
    const Value weight = gate(ungated);
    const Value counted = kPass == Pass::backward ? weight * load(record + layout.extra() + lane) : weight;
    tally = tally + counted;
    if constexpr (kPass == Pass::evaluate) return {weight, weight};
    if constexpr (has_rising_sums(kPass)) rising_tally = rising_tally + where(rising, counted);
    const Value kept =
        where(keeps(own_words, splat_word(dropout.neighbour_words[neighbour]), splat_word(dropout.threshold)),
              weight);
    return {kept, where(rising, kept)};
  }

  HWY_INLINE void write_tallies(RecordLayout<Shape> layout, float* sums, int64_t lane, Write write) {
    write_to(sums + layout.tally() + lane, std::exchange(tally, Value()), write);
    if constexpr (has_rising_sums(kPass))
      write_to(sums + layout.rising_tally() + lane, std::exchange(rising_tally, Value()), write);
  }
};

/// Fills `sums` from a stretch of one node's edges. `own` holds that node's terms.
template <Pass kPass, class Weights, class Shape>
HWY_INLINE void sum_edges(const RecordLayout<Shape> layout, const Neighbours all, const float* own,
                          const EdgeDropout dropout, uint32_t own_word, float* sums) {
  // The rising sums reread a batch's rows, which are then in the first-level cache.
  constexpr int64_t kBatch = 48;
  constexpr bool kRising = has_rising_sums(kPass);
  constexpr bool kTuned = std::is_same_v<Shape, TunedShape>;
  const Shape shape = layout.shape;
  HWY_ALIGN float kept[kBatch * kLanes];
  HWY_ALIGN float kept_rising[kBatch * kLanes];
  for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
    EdgeWeigher<kPass, Weights, Shape> weigher(layout, {own, own_word}, dropout, lane);
    int64_t done = 0;
    do {
      const Neighbours batch{all.ids + done, std::min(kBatch, all.count - done), all.rows, all.stride,
                             all.readable - done};
      const Write write = done == 0 ? Write::assign : Write::add;
      const auto weigh = [&](int64_t k) {
        batch.fetch_ahead(k, 0, batch.stride);
        const KeptWeights weights = weigher.weigh(layout, batch.row(k), lane, dropout, batch.ids[k],
                                                  [](Value weight) { return weight; });
        if constexpr (kRising) store(kept_rising + k * kLanes, weights.rising);
        return weights.all;
      };
      const auto gather_stored = [&](const float* weights, float* row) {
        for_register_runs(ceil_div(shape.stride - lane, shape.period), [&](auto count, int64_t first) {
          gather<count()>(
              batch, lane + first * shape.period, shape.period,
              [&](int64_t k) { return load(weights + k * kLanes); }, row, write);
        });
      };
      if constexpr (kTuned) {
        gather<Shape::stride / Shape::period>(batch, lane, Shape::period, weigh, sums, write);
      } else {
        for (int64_t k = 0; k < batch.count; ++k) store(kept + k * kLanes, weigh(k));
        gather_stored(kept, sums);
      }
      weigher.write_tallies(layout, sums, lane, write);
      if constexpr (kRising) gather_stored(kept_rising, sums + layout.rising_row());
      done += kBatch;
    } while (done < all.count);
  }
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
