// A batch of one node's pairs is scored, turned into slopes a vector at a time, and then gathered while
// its rows are still in the cache.
#include "kernels/pair_loss.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pair_loss.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

/// Writes the gradient of `own`'s rows, unless that is empty, and returns the sum of the pairs' losses.
template <bool kLoss>
double sweep_side(Context& context, const PairLoss& op, const Csr& pairs, Matrix<const float> own,
                  Matrix<const float> other, Matrix<float> d_own, Write write) {
  constexpr int64_t kBatch = 32;
  const int64_t size = d_own.empty() ? 0 : own.stride();
  // A row's sums are its gradient, and then its loss spread over a vector.
  const auto sum = [&](int64_t row, EdgeRange edges, float* sums) {
    Value loss;
    with_stride(own.stride(), [&](auto stride) {
      const float* x = own.row(row);
      int64_t done = edges.begin;
      do {
        const Neighbours batch{pairs.neighbours.data + done, std::min(kBatch, edges.end - done), other.data,
                               stride};
        HWY_ALIGN float values[kBatch] = {};
        for (int64_t k = 0; k < batch.count; ++k) values[k] = dot(x, batch.row(k), stride);
        for (int64_t k = 0; k < batch.count; k += kLanes) {
          const Value margin = load(values + k) * -op.sign;
          if constexpr (kLoss) loss = loss + where(hn::FirstN(FloatTag(), batch.count - k), softplus(margin));
          store(values + k, sigmoid(margin) * (-op.sign * op.scale));
        }
        for_register_runs(size / kLanes, [&](auto count, int64_t first) {
          gather<count()>(
              batch, first * kLanes, kLanes, [&](int64_t k) { return Value(values[k]); }, sums,
              done == edges.begin ? Write::assign : Write::add);
        });
        done += kBatch;
      } while (done < edges.end);
    });
    store(sums + size, loss);
  };
  const int64_t blocks = row_blocks(pairs).count();
  constexpr int64_t kLine = 8;
  auto* losses = context.scratch<double>(blocks * kLine);
  std::fill_n(losses, blocks * kLine, 0.0);
  sweep(context, pairs, size + kLanes, sum, adding(size + kLanes),
        [&](int64_t row, const float* sums, int64_t block) {
          for (int64_t c = 0; c < size; c += kLanes) write_to(d_own.row(row) + c, load(sums + c), write);
          if constexpr (kLoss) losses[block * kLine] += sum_of_lanes(load(sums + size));
        });
  return std::accumulate(losses, losses + blocks * kLine, 0.0);
}

}  // namespace

void execute(Context& context, const PairLoss& op) {
  const double loss =
      sweep_side<true>(context, op, op.pairs.by_target, op.left, op.right, op.d_left, op.write);
  *op.loss = static_cast<float>(loss * op.scale) + (op.write == Write::add ? *op.loss : 0);
  if (op.d_right.empty()) return;
  context.reuse_scratch();
  sweep_side<false>(context, op, op.pairs.by_source, op.right, op.left, op.d_right, op.right_write());
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
