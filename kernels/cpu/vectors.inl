// A vector of floats that reads like a float, and the loops that all schedules share.
// Like every .inl here it is compiled once per instruction set, hence Highway's toggling guard.
#if defined(MF_CPU_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_VECTORS
#undef MF_CPU_VECTORS
#else
#define MF_CPU_VECTORS
#endif

#include <hwy/highway.h>

#include <numbers>
#include <type_traits>
#include <utility>

#include "kernels/cpu/context.h"
#include "kernels/math/constants.h"
#include "kernels/math/dropout_mask.h"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kRowAlignment>;
using WordTag = hn::RebindToSigned<FloatTag>;
using Words = hn::Vec<WordTag>;
using Mask = hn::Mask<FloatTag>;

inline constexpr int64_t kLanes = hn::MaxLanes(FloatTag());

#define MF_FORMULA HWY_INLINE HWY_MAYBE_UNUSED

struct Value {
  hn::Vec<FloatTag> lanes;

  HWY_INLINE Value() : lanes(hn::Zero(FloatTag())) {}
  HWY_INLINE Value(hn::Vec<FloatTag> vector) : lanes(vector) {}
  HWY_INLINE Value(float scalar) : lanes(hn::Set(FloatTag(), scalar)) {}
};

MF_FORMULA Value load(const float* from) { return hn::Load(FloatTag(), from); }
MF_FORMULA void store(float* to, Value x) { hn::Store(x.lanes, FloatTag(), to); }
MF_FORMULA void add_to(float* to, Value x) { store(to, hn::Add(load(to).lanes, x.lanes)); }
MF_FORMULA void write_to(float* to, Value x, Write write) {
  write == Write::add ? add_to(to, x) : store(to, x);
}

MF_FORMULA Value operator+(Value a, Value b) { return hn::Add(a.lanes, b.lanes); }
MF_FORMULA Value operator-(Value a, Value b) { return hn::Sub(a.lanes, b.lanes); }
MF_FORMULA Value operator*(Value a, Value b) { return hn::Mul(a.lanes, b.lanes); }
MF_FORMULA Value operator/(Value a, Value b) { return hn::Div(a.lanes, b.lanes); }
MF_FORMULA Mask operator>(Value a, Value b) { return hn::Gt(a.lanes, b.lanes); }
MF_FORMULA Value multiply_add(Value a, Value b, Value c) { return hn::MulAdd(a.lanes, b.lanes, c.lanes); }
MF_FORMULA Value max_of(Value a, Value b) { return hn::Max(a.lanes, b.lanes); }
MF_FORMULA Value sqrt_of(Value x) { return hn::Sqrt(x.lanes); }
MF_FORMULA Value select(Mask mask, Value yes, Value no) { return hn::IfThenElse(mask, yes.lanes, no.lanes); }
MF_FORMULA Value where(Mask mask, Value yes) { return hn::IfThenElseZero(mask, yes.lanes); }
MF_FORMULA float sum_of_lanes(Value x) { return hn::GetLane(hn::SumOfLanes(FloatTag(), x.lanes)); }

/// Within 3e-7, for arguments clamped to ±87. Highway's own is slower, and turns a NaN into zero.
MF_FORMULA Value exp_of(Value x) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  // These instructions return their second operand if it is a NaN.
  x = hn::Min(Value(87.0F).lanes, max_of(-87.0F, x).lanes);
#else
  x = select(x > 87.0F, 87.0F, select(Value(-87.0F) > x, -87.0F, x));
#endif
  // Adding 1.5 · 2^23 rounds to an integer n, and leaves n + 127 in the low bits: 2^n's exponent field.
  constexpr float kRound = 12583039.0F;
  const Value rounded = multiply_add(x, std::numbers::log2e_v<float>, kRound);
  const Value n = rounded - kRound;
  const Value r = multiply_add(n, 2.12194440e-4F, multiply_add(n, -0.693359375F, x));
  Value series = multiply_add(r, 8.3125249e-3F, 4.1890113e-2F);
  series = multiply_add(series, r, 1.6667114e-1F);
  series = multiply_add(series, r, 4.9999232e-1F);
  series = multiply_add(series, r, 1.0F);
  series = multiply_add(series, r, 1.0F);
  return series * hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(WordTag(), rounded.lanes)));
}

/// For x in [0, 1], by the series of 2 artanh(x / (2 + x)).
MF_FORMULA Value log1p_of(Value x) {
  const Value ratio = x / (x + 2.0F);
  Value series = 2.0F / 13;
  for (int power = 11; power > 0; power -= 2)
    series = multiply_add(series, ratio * ratio, 2.0F / static_cast<float>(power));
  return series * ratio;
}

#include "kernels/math/formulas.inl"

MF_FORMULA Words load_words(const int32_t* from) { return hn::Load(WordTag(), from); }
MF_FORMULA Words splat_word(uint32_t word) { return hn::Set(WordTag(), static_cast<int32_t>(word)); }

/// The product modulo 2^32, taken unsigned because the scalar target multiplies in C++.
MF_FORMULA Words multiply_words(Words a, Words b) {
  const hn::RebindToUnsigned<FloatTag> tag;
  return hn::BitCast(WordTag(), hn::Mul(hn::BitCast(tag, a), hn::BitCast(tag, b)));
}

/// DropoutMask::keeps on each lane.
MF_FORMULA Mask keeps(Words a, Words b, Words threshold) {
  return hn::RebindMask(FloatTag(), hn::Gt(multiply_words(a, b), threshold));
}

/// Covers `vectors` vectors with runs that fit the registers: visit(count as a constant, first vector).
template <int kLongest = 8, class Visit>
HWY_INLINE void for_register_runs(int64_t vectors, const Visit& visit) {
  constexpr int kHalf = kLongest / 2;
  int64_t first = 0;
  for (; first + kLongest <= vectors; first += kLongest)
    visit(std::integral_constant<int, kLongest>(), first);
  if (first + kHalf <= vectors)
    visit(std::integral_constant<int, kHalf>(), std::exchange(first, first + kHalf));
  for (; first < vectors; ++first) visit(std::integral_constant<int, 1>(), first);
}

/// The dot product of two rows. `stride` is a number, or a constant that unrolls the loop.
template <class Stride>
HWY_INLINE float dot(const float* a, const float* b, Stride stride) {
  constexpr int kVectors = kRowAlignment / kLanes;
  Value sums[kVectors];
  for (int64_t c = 0; c < stride; c += kRowAlignment) {
    for (int v = 0; v < kVectors; ++v)
      sums[v] = multiply_add(load(a + c + v * kLanes), load(b + c + v * kLanes), sums[v]);
  }
  for (int v = 1; v < kVectors; ++v) sums[0] = sums[0] + sums[v];
  return sum_of_lanes(sums[0]);
}

template <class Stride>
HWY_INLINE void prefetch_row(const float* row, Stride stride) {
  for (int64_t c = 0; c < stride; c += kRowAlignment) __builtin_prefetch(row + c);
}

/// Calls body(stride), with a constant for the usual width.
template <class Body>
HWY_INLINE void with_stride(int64_t stride, const Body& body) {
  stride == 64 ? body(std::integral_constant<int64_t, 64>()) : body(stride);
}

/// out = the sum of the rows, in order, over `columns` floats.
inline void sum_partials(Matrix<const float> partials, int64_t first_column, int64_t columns, float* out) {
  for_register_runs(columns / kLanes, [&](auto count, int64_t first) {
    Value sums[count()];
    for (int64_t row = 0; row < partials.rows; ++row) {
      const float* from = partials.row(row) + first_column + first * kLanes;
      for (int v = 0; v < count(); ++v) sums[v] = sums[v] + load(from + v * kLanes);
    }
    for (int v = 0; v < count(); ++v) store(out + (first + v) * kLanes, sums[v]);
  });
}

/// Applies the feature-dropout mask to whole rows.
class RowDropout {
 public:
  RowDropout(Context& context, const DropoutSource& source, int64_t stride)
      : mask_(source.mask(Purpose::feature_dropout)), column_words_(context.scratch<int32_t>(stride)) {
    for (int64_t c = 0; c < stride; ++c) column_words_[c] = static_cast<int32_t>(mask_.column_word(c));
  }

  /// A function of (column, value) for one row.
  HWY_INLINE auto on_row(int64_t row) const {
    return [words = column_words_, word = splat_word(mask_.row_word(row)),
            threshold = splat_word(mask_.threshold), scale = Value(mask_.scale)](int64_t column, Value x) {
      return where(keeps(word, load_words(words + column), threshold), x * scale);
    };
  }

 private:
  DropoutMask mask_;
  int32_t* column_words_;
};

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
