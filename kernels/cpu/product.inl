// Dense products on one thread, from a register tile.
#if defined(MF_CPU_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_PRODUCT
#undef MF_CPU_PRODUCT
#else
#define MF_CPU_PRODUCT
#endif

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

inline constexpr int kTileRows = 6;
/// Twelve accumulators fill sixteen registers; AVX-512 has room for twice as many.
inline constexpr int kTileVectors = kLanes == 16 ? 4 : 2;

/// The columns of a packed panel of the right factor.
inline constexpr int64_t kPanel = std::max(kRowAlignment, kTileVectors* kLanes);

/// The left factor is only ever broadcast, so it is read in place whether transposed or not.
struct LeftFactor {
  const float* data;
  int64_t row_step, inner_step;

  static LeftFactor plain(Matrix<const float> a) { return {a.data, a.stride(), 1}; }
  static LeftFactor transposed(Matrix<const float> a) { return {a.data, 1, a.stride()}; }

  LeftFactor from(int64_t row, int64_t inner) const {
    return {data + row * row_step + inner * inner_step, row_step, inner_step};
  }
};

/// Memory that the caller will want next. A product fetches a few lines of it with each tile, while its own
/// arithmetic keeps the memory idle.
class Lookahead {
 public:
  void add(Matrix<const float> rows) {
    if (!rows.empty()) ranges_[count_++] = rows.flat();
  }

  HWY_INLINE void fetch_some() {
    constexpr int64_t kFloatsPerTile = 12 * kRowAlignment;
    if (count_ == 0) return;
    View<const float>& range = ranges_[count_ - 1];
    const int64_t floats = std::min(range.size, kFloatsPerTile);
    for (int64_t i = 0; i < floats; i += kRowAlignment) __builtin_prefetch(&range[i], 0, 2);
    range = range.slice(floats, range.size - floats);
    if (range.empty()) --count_;
  }

 private:
  View<const float> ranges_[4];
  int count_ = 0;
};

template <int Rows, int Vectors>
HWY_INLINE void multiply_tile(LeftFactor a, const float* b, int64_t inner, int64_t b_stride,
                              const float* bias, float* out, int64_t stride, Write write) {
  Value sums[Rows][Vectors];
#pragma GCC unroll 4
  for (int64_t k = 0; k < inner; ++k, a.data += a.inner_step, b += b_stride) {
    Value right[Vectors];
    for (int v = 0; v < Vectors; ++v) right[v] = load(b + v * kLanes);
    for (int r = 0; r < Rows; ++r) {
      const Value left = a.data[r * a.row_step];
      for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add(left, right[v], sums[r][v]);
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < Vectors; ++v) {
    const Value offset = bias == nullptr ? Value() : load(bias + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) write_to(out + r * stride + v * kLanes, sums[r][v] + offset, write);
  }
}

/// `panel` points into b's first row, at the columns that give those of `out` from `column` on.
template <int Vectors>
HWY_NOINLINE void multiply_panel(LeftFactor a, Matrix<const float> b, const float* panel, int64_t column,
                                 const float* bias, Matrix<float> out, Write write, Lookahead* ahead) {
  if (bias != nullptr) bias += column;
  const auto tile = [&](auto rows, int64_t row) {
    if (ahead != nullptr) ahead->fetch_some();
    multiply_tile<rows(), Vectors>(a.from(row, 0), panel, b.rows, b.stride(), bias, out.row(row) + column,
                                   out.stride(), write);
  };
  int64_t row = 0;
  for (; row + kTileRows <= out.rows; row += kTileRows) tile(std::integral_constant<int, kTileRows>(), row);
  if (row + 4 <= out.rows) tile(std::integral_constant<int, 4>(), std::exchange(row, row + 4));
  for (; row < out.rows; ++row) tile(std::integral_constant<int, 1>(), row);
}

/// Some columns of out = a · b + bias, for a block small enough to stay in the cache. The bias may be null.
inline void multiply_columns(LeftFactor a, Matrix<const float> b, const float* bias, Matrix<float> out,
                             Range columns, Write write, Lookahead* ahead = nullptr) {
  int64_t column = columns.begin;
  for (; column + kTileVectors * kLanes <= columns.end; column += kTileVectors * kLanes) {
    multiply_panel<kTileVectors>(a, b, b.data + column, column, bias, out, write, ahead);
  }
  if constexpr (kTileVectors * kLanes > kRowAlignment) {
    for (; column < columns.end; column += kLanes)
      multiply_panel<1>(a, b, b.data + column, column, bias, out, write, ahead);
  }
}

inline void multiply(LeftFactor a, Matrix<const float> b, const float* bias, Matrix<float> out, Write write,
                     Lookahead* ahead) {
  multiply_columns(a, b, bias, out, {0, out.stride()}, write, ahead);
}

/// Some rows of out = xᵀ.
inline void transpose_rows(Matrix<const float> x, Range rows, Matrix<float> out) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t c = 0; c < out.stride(); ++c) out.row(row)[c] = c < x.rows ? x.row(c)[row] : 0;
  }
}

/// A copy in scratch memory.
inline Matrix<float> transposed_copy(Context& context, Matrix<const float> x) {
  const Matrix<float> out = context.scratch_rows(x.columns, x.rows);
  context.for_ranges(out.rows, 128, [&](Range rows) { transpose_rows(x, rows, out); });
  return out;
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
