// First each walk's gradients are taken, a walk to a thread. Then each thread applies those of the rows
// that it owns, in the batch's order, so the result does not depend on how many threads there are.
#include "kernels/skip_gram.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/skip_gram.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int32_t kNegatives = SkipGram::kNegatives;
constexpr int32_t kRingRows = 16;
static_assert(kRingRows > 2 * SkipGram::kWindow);
/// How many tokens, or updates, ahead of their use rows are fetched.
constexpr int32_t kTokensAhead = 3, kUpdatesAhead = 8;

/// What the first phase leaves for the second, for each position of each walk.
struct Gradients {
  float* of_inputs;
  float* of_outputs;  ///< As a context. A negative's gradient is its slope times the token's input vector.
  int32_t* negatives;
  float* slopes;
  int32_t* lengths;  ///< One per walk.
};

template <class Stride>
HWY_INLINE void add_scaled(float* to, Value factor, const float* from, Stride stride) {
  for (int64_t c = 0; c < stride; c += kLanes)
    store(to + c, multiply_add(factor, load(from + c), load(to + c)));
}

template <class Stride>
void take_gradients(const SkipGram& shared_op, int64_t walk, const Gradients& all, Stride stride,
                    float* ring) {
  const SkipGram op = shared_op;
  const int32_t* tokens = op.tokens.row(walk);
  const auto length =
      static_cast<int32_t>(std::find(tokens, tokens + op.tokens.columns, kEndOfWalk) - tokens);
  all.lengths[walk] = length;
  const int64_t first = walk * op.tokens.columns;
  float* d_inputs = all.of_inputs + first * stride;
  float* d_outputs = all.of_outputs + first * stride;
  int32_t* negatives = all.negatives + first * kNegatives;
  float* slopes = all.slopes + first * kNegatives;
  const uint32_t key = op.walk_key(walk);
  for (int32_t at = 0; at < length; ++at) {
    for (int32_t m = 0; m < kNegatives; ++m) negatives[at * kNegatives + m] = op.negative(key, at, m);
  }
  // A context's gradient gathers in a small ring of zeroed rows, and is written out once.
  const auto pending = [&](int32_t position) { return ring + (position & (kRingRows - 1)) * stride; };
  const auto write_out = [&](int32_t position) {
    for (int64_t c = 0; c < stride; c += kLanes) {
      store(d_outputs + position * stride + c, load(pending(position) + c));
      store(pending(position) + c, 0.0F);
    }
  };

  for (int32_t at = 0; at < length; ++at) {
    if (const int32_t soon = at + kTokensAhead; soon < length) {
      prefetch_row(op.inputs.data + tokens[soon] * stride, stride);
      prefetch_row(op.outputs.data + tokens[std::min(length - 1, soon + SkipGram::kWindow)] * stride, stride);
      for (int32_t m = 0; m < kNegatives; ++m)
        prefetch_row(op.outputs.data + negatives[soon * kNegatives + m] * stride, stride);
    }
    const int32_t reach = SkipGram::reach(key, at);
    const int32_t left = std::max(0, at - reach);
    const int32_t contexts = std::min(length - 1, at + reach) - left;
    const auto context_at = [&](int32_t c) { return left + c + (left + c >= at ? 1 : 0); };

    // The negatives, and then the contexts.
    static_assert(kNegatives + 2 * SkipGram::kWindow <= kRowAlignment);
    int32_t ids[kRowAlignment] = {};
    std::copy_n(negatives + at * kNegatives, kNegatives, ids);
    for (int32_t c = 0; c < 2 * SkipGram::kWindow; ++c)
      ids[kNegatives + c] = tokens[std::min(length - 1, context_at(c))];
    const Neighbours others{ids, kNegatives + contexts, op.outputs.data, stride};
    const float* x = op.inputs.data + tokens[at] * stride;
    HWY_ALIGN float values[kRowAlignment] = {};
    for (int64_t k = 0; k < others.count; ++k) values[k] = dot(x, others.row(k), stride);
    for (int64_t k = 0; k < kRowAlignment; k += kLanes) {
      const Value likelihood = sigmoid(load(values + k));
      const Mask is_negative =
          Value(static_cast<float>(kNegatives)) > hn::Iota(FloatTag(), static_cast<float>(k));
      store(values + k, select(is_negative, likelihood * static_cast<float>(-contexts), 1.0F - likelihood));
    }
    for_register_runs(stride / kLanes, [&](auto count, int64_t vector) {
      gather<count()>(
          others, vector * kLanes, kLanes, [&](int64_t k) { return Value(values[k]); },
          d_inputs + at * stride, Write::assign);
    });
    std::copy_n(values, kNegatives, slopes + at * kNegatives);
    for (int32_t c = 0; c < contexts; ++c)
      add_scaled(pending(context_at(c)), values[kNegatives + c], x, stride);
    if (at >= SkipGram::kWindow) write_out(at - SkipGram::kWindow);
  }
  for (int32_t at = std::max(0, length - SkipGram::kWindow); at < length; ++at) write_out(at);
}

/// table[row] gains factor · from.
struct Update {
  const float* from;
  int32_t row;
  float factor;
};

/// Lists the updates to one owner's rows, and applies them.
class Owner {
 public:
  Owner(int64_t index, int owners, Update* room)
      : index_(static_cast<uint32_t>(index)), owners_(owners), updates_(room) {}

  HWY_INLINE void offer(Update update) {
    updates_[count_] = update;
    // Rows whose counters share a cache line have one owner. There is no branch: it would be a coin toss.
    count_ += word_below(static_cast<uint32_t>(update.row / 16) * 0x9E3779B1U, owners_) == index_ ? 1 : 0;
  }

  template <class Stride>
  void apply(float* table, Stride stride, float rate, int32_t* uses) const {
    const std::span<const Update> updates(updates_, count_);
    for (const Update& update : updates) uses[update.row] = 0;
    for (const Update& update : updates) ++uses[update.row];
    for (size_t i = 0; i < updates.size(); ++i) {
      const Update& soon = updates[std::min(i + kUpdatesAhead, updates.size() - 1)];
      prefetch_row(table + soon.row * stride, stride);
      prefetch_row(soon.from, stride);
      const Update& update = updates[i];
      add_scaled(table + update.row * stride, rate * SkipGram::damping(uses[update.row]) * update.factor,
                 update.from, stride);
    }
  }

 private:
  uint32_t index_, owners_;
  Update* updates_;
  int64_t count_ = 0;
};

template <class Stride>
void run_batch(Context& context, const SkipGram& op, Stride stride) {
  const int64_t positions = op.tokens.rows * op.tokens.columns;
  const Gradients gradients{context.scratch(positions * stride), context.scratch(positions * stride),
                            context.scratch<int32_t>(positions * kNegatives),
                            context.scratch(positions * kNegatives),
                            context.scratch<int32_t>(op.tokens.rows)};
  const Matrix<float> rings = context.scratch_rows(context.threads(), 2 * kRingRows * stride);
  std::fill_n(rings.data, rings.flat().size, 0.0F);
  context.parallel_for(op.tokens.rows, [&](int64_t walk, int worker) {
    take_gradients(op, walk, gradients, stride, rings.row(worker));
  });

  // Every owner reads the whole batch, so more of them would gain little.
  const int owners = std::min(context.threads(), 16);
  const int64_t room = positions * (1 + kNegatives) + 1;
  auto* updates = context.scratch<Update>(owners * room);
  auto* uses = context.scratch<int32_t>(op.inputs.rows);
  const auto update_table = [&](Matrix<float> table, const auto& offer_updates) {
    context.parallel_for(owners, [&](int64_t index, int /*worker*/) {
      Owner owner(index, owners, updates + index * room);
      for (int64_t walk = 0; walk < op.tokens.rows; ++walk) {
        const int32_t* tokens = op.tokens.row(walk);
        for (int32_t at = 0; at < gradients.lengths[walk]; ++at)
          offer_updates(owner, tokens[at], walk * op.tokens.columns + at);
      }
      owner.apply(table.data, stride, op.rate, uses);
    });
  };
  // The outputs go first, because their updates read the inputs.
  update_table(op.outputs,
               [gradients, stride, inputs = op.inputs.data](Owner& owner, int32_t token, int64_t position) {
                 owner.offer({gradients.of_outputs + position * stride, token, 1});
                 for (int64_t m = position * kNegatives; m < (position + 1) * kNegatives; ++m) {
                   owner.offer({inputs + token * stride, gradients.negatives[m], gradients.slopes[m]});
                 }
               });
  update_table(op.inputs, [gradients, stride](Owner& owner, int32_t token, int64_t position) {
    owner.offer({gradients.of_inputs + position * stride, token, 1});
  });
}

}  // namespace

void execute(Context& context, const SkipGram& op) {
  with_stride(op.inputs.stride(), [&](auto stride) { run_batch(context, op, stride); });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
