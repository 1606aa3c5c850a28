// Products with block-diagonal weights on one thread. A vector's lanes are neighbouring blocks.
#if defined(MF_CPU_BLOCK_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_BLOCK_PRODUCT
#undef MF_CPU_BLOCK_PRODUCT
#else
#define MF_CPU_BLOCK_PRODUCT
#endif

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

/// Covers two or more blocks with the widest vectors that fit: visit(tag, first block, the lanes that are
/// new). The last vector overlaps the one before, so that none reads past a row.
template <class Visit>
HWY_INLINE void for_block_vectors(int64_t blocks, const Visit& visit) {
  const auto cover = [&](auto tag) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
    for (int64_t done = 0; done < blocks; done += lanes) {
      const int64_t first = std::min(done, blocks - lanes);
      visit(tag, first, hn::Not(hn::FirstN(tag, done - first)));
    }
  };
  if (blocks >= kLanes) {  // NOLINT(bugprone-branch-clone): the tags are alike only in a scalar build.
    cover(FloatTag());
  } else if (blocks >= 4) {
    cover(hn::CappedTag<float, 4>());
  } else {
    cover(hn::CappedTag<float, 2>());
  }
}

/// One relation's weight. The entry from input i to output o of block b is at i · in_step + o · out_step + b.
struct BlockWeight {
  const float* data;
  int64_t blocks, inputs, outputs, in_step, out_step;

  BlockWeight transposed() const { return {data, blocks, outputs, inputs, out_step, in_step}; }

  /// out = x · this, for one row.
  HWY_INLINE void multiply(const float* x, float* out, Write write) const {
    for_block_vectors(blocks, [&](auto tag, int64_t block, auto fresh) {
      const auto some_outputs = [&](auto count, int64_t first) {
        hn::Vec<decltype(tag)> sums[count()];
        for (auto& sum : sums) sum = hn::Zero(tag);
        const float* weight = data + first * out_step + block;
        for (int64_t i = 0; i < inputs; ++i, weight += in_step) {
          const auto input = hn::LoadU(tag, x + i * blocks + block);
          for (int o = 0; o < count(); ++o)
            sums[o] = hn::MulAdd(input, hn::LoadU(tag, weight + o * out_step), sums[o]);
        }
        for (int o = 0; o < count(); ++o) {
          float* to = out + (first + o) * blocks + block;
          if (write == Write::add) sums[o] = hn::Add(hn::IfThenElseZero(fresh, sums[o]), hn::LoadU(tag, to));
          hn::StoreU(sums[o], tag, to);
        }
      };
      int64_t first = 0;
      for (; first + 4 <= outputs; first += 4) some_outputs(std::integral_constant<int, 4>(), first);
      for (; first < outputs; ++first) some_outputs(std::integral_constant<int, 1>(), first);
    });
  }

  /// Adds the outer products of some pairs of rows to a gradient of this layout.
  template <int Rows>
  HWY_INLINE void add_gradient(const float* const (&x)[Rows], Matrix<const float> d_out,
                               float* gradient) const {
    for_block_vectors(blocks, [&](auto tag, int64_t block, auto fresh) {
      for (int64_t o = 0; o < outputs; ++o) {
        hn::Vec<decltype(tag)> slopes[Rows];
        for (int r = 0; r < Rows; ++r)
          slopes[r] = hn::IfThenElseZero(fresh, hn::LoadU(tag, d_out.row(r) + o * blocks + block));
        for (int64_t i = 0; i < inputs; ++i) {
          float* to = gradient + i * in_step + o * out_step + block;
          auto sum = hn::LoadU(tag, to);
          for (int r = 0; r < Rows; ++r)
            sum = hn::MulAdd(hn::LoadU(tag, x[r] + i * blocks + block), slopes[r], sum);
          hn::StoreU(sum, tag, to);
        }
      }
    });
  }
};

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
