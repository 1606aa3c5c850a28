// Winners travel through the sweep as the bits of floats, beside the maxima.
#include "kernels/max_pool.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/max_pool.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

MF_FORMULA Value node_bits(int32_t node) { return hn::BitCast(FloatTag(), hn::Set(WordTag(), node)); }

/// A tie keeps the earlier winner, and a NaN wins and stays.
MF_FORMULA void contend(Value value, Value node, Value& largest, Value& winner) {
  const Mask wins = hn::Or(value > largest, hn::IsNaN(value.lanes));
  largest = select(wins, value, largest);
  winner = select(wins, node, winner);
}

}  // namespace

void execute(Context& context, const MaxPool& op) {
  const int64_t stride = op.x.stride();
  const auto sum = [&](int64_t /*row*/, EdgeRange edges, float* sums) {
    for (int64_t column = 0; column < stride; column += kRowAlignment) {
      constexpr int kVectors = kRowAlignment / kLanes;
      Value largest[kVectors];
      Value winner[kVectors];
      for (Value& node : winner) node = node_bits(kNoWinner);
      for (int64_t edge = edges.begin; edge < edges.end; ++edge) {
        const int32_t source = op.by_target.neighbours[edge];
        const float* x = op.x.data + source * stride + column;
        for (int v = 0; v < kVectors; ++v)
          contend(load(x + v * kLanes), node_bits(source), largest[v], winner[v]);
      }
      for (int v = 0; v < kVectors; ++v) {
        store(sums + column + v * kLanes, largest[v]);
        store(sums + stride + column + v * kLanes, winner[v]);
      }
    }
  };
  const auto merge = [&](float* sums, const float* later) {
    for (int64_t c = 0; c < stride; c += kLanes) {
      Value largest = load(sums + c);
      Value winner = load(sums + stride + c);
      contend(load(later + c), load(later + stride + c), largest, winner);
      store(sums + c, largest);
      store(sums + stride + c, winner);
    }
  };
  sweep(context, op.by_target, 2 * stride, sum, merge,
        [&](int64_t row, const float* sums, int64_t /*block*/) {
          std::memcpy(op.out.row(row), sums, stride * sizeof(float));
          std::memcpy(op.winners.row(row), sums + stride, stride * sizeof(int32_t));
        });
}

void execute(Context& context, const MaxPoolBackward& op) {
  const int64_t stride = op.d_out.stride();
  const auto sum = [&](int64_t source, EdgeRange edges, float* sums) {
    const Words node = splat_word(static_cast<uint32_t>(source));
    for_register_runs(stride / kLanes, [&](auto count, int64_t first) {
      Value totals[count()];
      for (int64_t edge = edges.begin; edge < edges.end; ++edge) {
        const int64_t at = op.by_source.neighbours[edge] * stride + first * kLanes;
        for (int v = 0; v < count(); ++v) {
          const auto won = hn::Eq(load_words(op.winners.data + at + v * kLanes), node);
          totals[v] =
              totals[v] + where(hn::RebindMask(FloatTag(), won), load(op.d_out.data + at + v * kLanes));
        }
      }
      for (int v = 0; v < count(); ++v) store(sums + (first + v) * kLanes, totals[v]);
    });
  };
  sweep(
      context, op.by_source, stride, sum, adding(stride),
      [&](int64_t row, const float* sums, int64_t /*block*/) { std::copy_n(sums, stride, op.d_x.row(row)); });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
