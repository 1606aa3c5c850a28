// Triples are scored side by side. For the gradient, each job takes one cache line of every row and goes
// through all the triples in order, so it can scatter with no sort and no race.
#include "kernels/triple_loss.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/triple_loss.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int kLineVectors = kRowAlignment / kLanes;

HWY_INLINE int32_t entity_of(int32_t corruption) { return corruption < 0 ? ~corruption : corruption; }

/// Leaves each score's slope, a triple's own and then its corruptions', and returns the sum of the losses.
double score_triples(const TripleLoss& op, Range triples, float scale, float* queries, Matrix<float> slopes) {
  const int64_t stride = op.entities.stride();
  const int64_t each = slopes.columns - 1;
  double total = 0;
  for (int64_t index = triples.begin; index < triples.end; ++index) {
    const Triple triple = op.triples[index];
    const float* head = op.entities.row(triple.head);
    const float* tail = op.entities.row(triple.tail);
    for (int64_t c = 0; c < stride; c += kLanes) {
      const Value relation = load(op.relations.row(triple.relation) + c);
      store(queries + c, load(head + c) * relation);
      store(queries + stride + c, load(tail + c) * relation);
    }
    float* margins = slopes.row(index);
    std::fill_n(margins, slopes.stride(), 0.0F);
    margins[0] = -dot(queries, tail, stride);
    for (int64_t k = index * each; k < (index + 1) * each; ++k) {
      if (k + 2 < op.corruptions.size)
        prefetch_row(op.entities.row(entity_of(op.corruptions[k + 2])), stride);
      const int32_t corruption = op.corruptions[k];
      margins[1 + k - index * each] =
          dot(queries + (corruption < 0 ? stride : 0), op.entities.row(entity_of(corruption)), stride);
    }
    Value loss;
    for (int64_t k = 0; k <= each; k += kLanes) {
      const Value margin = load(margins + k);
      loss = loss + where(hn::FirstN(FloatTag(), each + 1 - k), softplus(margin));
      store(margins + k, sigmoid(margin) * scale);
    }
    margins[0] = -margins[0];
    total += sum_of_lanes(loss);
  }
  return total;
}

/// One cache line of each row, packed beside its gradient.
class PackedLines {
 public:
  PackedLines(float* memory, Matrix<const float> rows, int64_t column, float penalty)
      : memory_(memory),
        rows_(rows.rows),
        column_(column),
        weight_(penalty / static_cast<float>(rows.rows * rows.columns)) {
    for (int64_t row = 0; row < rows_; ++row) {
      if (row + 16 < rows_) __builtin_prefetch(rows.row(row + 16) + column);
      Value squares;
      for (int64_t c = 0; c < kRowAlignment; c += kLanes) {
        const Value x = load(rows.row(row) + column + c);
        squares = multiply_add(x, x, squares);
        store(value(row) + c, x);
        store(gradient(row) + c, Value());
      }
      penalty_ += weight_ * sum_of_lanes(squares);
    }
  }

  float* value(int64_t row) const { return memory_ + row * 2 * kRowAlignment; }
  float* gradient(int64_t row) const { return value(row) + kRowAlignment; }
  double penalty() const { return penalty_; }

  /// The penalty's gradient comes last, so that it does not round each of a hub's many small terms.
  void unpack(Matrix<float> gradients) const {
    for (int64_t row = 0; row < rows_; ++row) {
      if (row + 16 < rows_) __builtin_prefetch(gradients.row(row + 16) + column_, 1);
      for (int64_t c = 0; c < kRowAlignment; c += kLanes)
        store(gradients.row(row) + column_ + c,
              load(gradient(row) + c) + load(value(row) + c) * (2 * weight_));
    }
  }

 private:
  float* memory_;
  int64_t rows_, column_;
  float weight_;
  double penalty_ = 0;
};

void scatter_gradients(const TripleLoss op, Matrix<const float> slopes, const PackedLines entities,
                       const PackedLines relations) {
  constexpr int64_t kAhead = 12;
  const int64_t each = slopes.columns - 1;
  for (int64_t index = 0; index < op.triples.size; ++index) {
    const Triple triple = op.triples[index];
    const float* head = entities.value(triple.head);
    const float* tail = entities.value(triple.tail);
    const float* relation = relations.value(triple.relation);
    const float* slope = slopes.row(index);
    // A score is a query, which is one end times the relation, dotted with the other end.
    Value asks_tail[kLineVectors], asks_head[kLineVectors], d_asks_tail[kLineVectors],
        d_asks_head[kLineVectors];
    for (int v = 0; v < kLineVectors; ++v) {
      asks_tail[v] = load(head + v * kLanes) * load(relation + v * kLanes);
      asks_head[v] = load(tail + v * kLanes) * load(relation + v * kLanes);
      d_asks_tail[v] = load(tail + v * kLanes) * slope[0];
    }
    for (int64_t k = 0; k < each; ++k) {
      const int32_t* corruption = &op.corruptions[index * each + k];
      if (index * each + k + kAhead < op.corruptions.size)
        prefetch_row(entities.value(entity_of(corruption[kAhead])), 2 * kRowAlignment);
      // Which end is replaced cannot be predicted, so both take a share, one of which is zero.
      const Value of_head =
          where(hn::RebindMask(FloatTag(), hn::Lt(hn::Set(WordTag(), *corruption), hn::Zero(WordTag()))),
                slope[1 + k]);
      const Value of_tail = Value(slope[1 + k]) - of_head;
      float* other = entities.value(entity_of(*corruption));
      for (int v = 0; v < kLineVectors; ++v) {
        const Value x = load(other + v * kLanes);
        d_asks_tail[v] = multiply_add(of_tail, x, d_asks_tail[v]);
        d_asks_head[v] = multiply_add(of_head, x, d_asks_head[v]);
        add_to(other + kRowAlignment + v * kLanes,
               multiply_add(of_tail, asks_tail[v], of_head * asks_head[v]));
      }
    }
    for (int v = 0; v < kLineVectors; ++v) {
      const int64_t c = v * kLanes;
      add_to(entities.gradient(triple.head) + c, d_asks_tail[v] * load(relation + c));
      add_to(entities.gradient(triple.tail) + c,
             multiply_add(d_asks_head[v], load(relation + c), asks_tail[v] * slope[0]));
      add_to(relations.gradient(triple.relation) + c,
             multiply_add(d_asks_tail[v], load(head + c), d_asks_head[v] * load(tail + c)));
    }
  }
}

}  // namespace

void execute(Context& context, const TripleLoss& op) {
  const int64_t stride = op.entities.stride();
  const int64_t live = *op.entity_count;
  const float scale = 1 / static_cast<float>(op.triples.size + op.corruptions.size);
  const Matrix<float> slopes =
      context.scratch_rows(op.triples.size, 1 + op.corruptions.size / op.triples.size);
  const Matrix<float> queries = context.scratch_rows(context.threads(), 2 * stride);
  const Blocks blocks(op.triples.size, 128);
  const int64_t lines = stride / kRowAlignment;
  auto* losses = context.scratch<double>(blocks.count() + lines);
  context.parallel_for(blocks.count(), [&](int64_t block, int worker) {
    losses[block] = scale * score_triples(op, blocks[block], scale, queries.row(worker), slopes);
  });

  const int64_t rows_per_worker = op.entities.rows + op.relations.rows;
  const Matrix<float> packed = context.scratch_rows(context.threads() * rows_per_worker, 2 * kRowAlignment);
  context.parallel_for(lines, [&](int64_t line, int worker) {
    const int64_t first = worker * rows_per_worker;
    const PackedLines entities(packed.row(first), op.entities.slice(0, live), line * kRowAlignment,
                               op.penalty);
    const PackedLines relations(packed.row(first + live), op.relations, line * kRowAlignment, op.penalty);
    scatter_gradients(op, slopes, entities, relations);
    entities.unpack(op.d_entities);
    relations.unpack(op.d_relations);
    losses[blocks.count() + line] = entities.penalty() + relations.penalty();
  });
  std::fill(op.d_entities.row(live), op.d_entities.row(op.d_entities.rows), 0.0F);
  *op.loss = static_cast<float>(std::accumulate(losses, losses + blocks.count() + lines, 0.0));
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
