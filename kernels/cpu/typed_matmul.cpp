// The pairs are cut into equal stretches, whatever their relations. With full weights, a relation's rows in a
// stretch are copied together for the dense tile; block-diagonal weights take a row at a time.
#include "kernels/typed_matmul.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/typed_matmul.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/block_product.inl"
#include "kernels/cpu/product.inl"
#include "kernels/cpu/sweep.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kRowsPerCopy = 16 * kTileRows;

int64_t pairs_in_use(const TypedMatMul& op) { return op.pairs.offsets[op.pairs.rows]; }
int64_t depth_of(const TypedMatMul& op) { return op.x.columns / op.blocks; }

Matrix<const float> weight_of(const TypedMatMul& op, int64_t relation) {
  return op.weights.slice(relation * depth_of(op), depth_of(op));
}

BlockWeight blocks_of(const TypedMatMul& op, int64_t relation) {
  return {weight_of(op, relation).data,   op.blocks,           depth_of(op),
          op.weights.columns / op.blocks, op.weights.stride(), op.blocks};
}

/// Calls visit(relation, its pairs in the stretch) for each relation that has some.
template <class Visit>
void for_runs(const Csr& pairs, Range stretch, const Visit& visit) {
  while (stretch.begin < stretch.end) {
    const int32_t relation = pairs.row_of(stretch.begin);
    const int64_t end = std::min(stretch.end, pairs.offsets[relation + 1]);
    visit(relation, Range{std::exchange(stretch.begin, end), end});
  }
}

/// Calls use(first pair, their rows of x) for the run's pairs, a few at a time.
template <class Use>
void for_copies(const TypedMatMul& op, Range run, Matrix<float> room, const Use& use) {
  for (int64_t first = run.begin; first < run.end; first += kRowsPerCopy) {
    const Matrix<float> rows = room.slice(0, std::min(kRowsPerCopy, run.end - first));
    for (int64_t k = 0; k < rows.rows; ++k) {
      const float* x = op.x.row(op.pairs.neighbours[first + k]);
      for (int64_t c = 0; c < rows.stride(); c += kLanes) store(rows.row(k) + c, load(x + c));
    }
    use(first, rows);
  }
}

Matrix<float> room_for_copies(Context& context, const TypedMatMul& op) {
  return context.scratch_rows(op.blocks == 1 ? context.threads() * kRowsPerCopy : 0, op.x.columns);
}

void weight_gradient_of_run(const TypedMatMulBackward& op, Range run, Matrix<float> room, Matrix<float> out) {
  const TypedMatMul& forward = op.forward;
  if (forward.blocks == 1) {
    for_copies(forward, run, room, [&](int64_t first, Matrix<float> rows) {
      multiply(LeftFactor::transposed(rows), op.d_out.slice(first, rows.rows), nullptr, out,
               first == run.begin ? Write::assign : Write::add, nullptr);
    });
    return;
  }
  std::fill_n(out.data, out.flat().size, 0.0F);
  const BlockWeight layout = blocks_of(forward, 0);
  const auto x = [&](int64_t pair) { return forward.x.row(forward.pairs.neighbours[pair]); };
  int64_t pair = run.begin;
  for (; pair + 4 <= run.end; pair += 4) {
    for (int64_t next = pair + 4; next < std::min(pair + 8, run.end); ++next) {
      prefetch_row(x(next), forward.x.stride());
      prefetch_row(op.d_out.row(next), op.d_out.stride());
    }
    layout.add_gradient({x(pair), x(pair + 1), x(pair + 2), x(pair + 3)}, op.d_out.slice(pair, 4), out.data);
  }
  for (; pair < run.end; ++pair) layout.add_gradient({x(pair)}, op.d_out.slice(pair, 1), out.data);
}

/// A relation that spans several stretches leaves a part in each, and they are then added in order.
void weight_gradient(Context& context, const TypedMatMulBackward& op) {
  const Csr& pairs = op.forward.pairs;
  const int64_t depth = depth_of(op.forward);
  const int64_t size = depth * op.d_weights.stride();
  const int64_t most = std::clamp<int64_t>((1 << 21) / size, 8, 64);
  const Blocks stretches(pairs_in_use(op.forward), 2 * kRowsPerCopy, most);
  const Matrix<float> parts = context.scratch_rows(2 * most * depth, op.d_weights.columns);
  const auto part = [&](int64_t relation, int64_t stretch) {
    return parts.slice((2 * stretch + (pairs.offsets[relation] < stretches[stretch].begin ? 0 : 1)) * depth,
                       depth);
  };
  const Matrix<float> room = room_for_copies(context, op.forward);
  context.parallel_for(stretches.count(), [&](int64_t stretch, int worker) {
    for_runs(pairs, stretches[stretch], [&](int64_t relation, Range run) {
      weight_gradient_of_run(op, run, room.slice(room.empty() ? 0 : worker * kRowsPerCopy, kRowsPerCopy),
                             run.size() == pairs.degree(relation)
                                 ? op.d_weights.slice(relation * depth, depth)
                                 : part(relation, stretch));
    });
  });
  context.for_ranges(pairs.rows, ceil_div(1 << 15, size), [&](Range relations) {
    for (int64_t relation = relations.begin; relation < relations.end; ++relation) {
      const EdgeRange all = pairs.edges(relation);
      const Range spanned =
          all.empty() ? Range() : Range{stretches.block_of(all.begin), stretches.block_of(all.end - 1) + 1};
      if (spanned.size() == 1) continue;
      float* out = op.d_weights.row(relation * depth);
      std::fill_n(out, size, 0.0F);
      for (int64_t stretch = spanned.begin; stretch < spanned.end; ++stretch)
        adding(size)(out, part(relation, stretch).data);
    }
  });
}

void input_gradient_by_tiles(Context& context, const TypedMatMulBackward& op) {
  const TypedMatMul& forward = op.forward;
  const Matrix<float> d_rows = context.scratch_rows(op.d_out.rows, op.d_x.columns);
  const int64_t outputs = op.d_out.columns;
  const Matrix<float> room = context.scratch_rows(context.threads() * outputs, op.d_x.columns);
  const Blocks stretches(pairs_in_use(forward), 4 * kRowsPerCopy);
  context.parallel_for(stretches.count(), [&](int64_t stretch, int worker) {
    const Matrix<float> turned = room.slice(worker * outputs, outputs);
    for_runs(forward.pairs, stretches[stretch], [&](int64_t relation, Range run) {
      transpose_rows(weight_of(forward, relation), {0, outputs}, turned);
      multiply(LeftFactor::plain(op.d_out).from(run.begin, 0), turned, nullptr,
               d_rows.slice(run.begin, run.size()), Write::assign, nullptr);
    });
  });
  sweep_weighted(
      context, op.by_source, d_rows, [](int64_t /*edge*/) { return 1.0F; }, op.d_x,
      [&](int64_t row, int64_t column, Value sum) {
        return op.write == Write::add ? sum + load(op.d_x.row(row) + column) : sum;
      });
}

void input_gradient_by_rows(Context& context, const TypedMatMulBackward& op) {
  context.for_ranges(op.d_x.rows, 64, [&](Range rows) {
    if (op.write == Write::assign) std::fill(op.d_x.row(rows.begin), op.d_x.row(rows.end), 0.0F);
    const int64_t last = op.by_source.offsets[rows.end];
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t edge = op.by_source.offsets[row]; edge < op.by_source.offsets[row + 1]; ++edge) {
        if (edge + 1 < last) prefetch_row(op.d_out.row(op.by_source.neighbours[edge + 1]), op.d_out.stride());
        const int32_t pair = op.by_source.neighbours[edge];
        blocks_of(op.forward, op.pair_relations[pair])
            .transposed()
            .multiply(op.d_out.row(pair), op.d_x.row(row), Write::add);
      }
    }
  });
}

}  // namespace

void execute(Context& context, const TypedMatMul& op) {
  const Blocks stretches(pairs_in_use(op), 2 * kRowsPerCopy);
  const Matrix<float> room = room_for_copies(context, op);
  context.parallel_for(stretches.count(), [&](int64_t stretch, int worker) {
    for_runs(op.pairs, stretches[stretch], [&](int64_t relation, Range run) {
      if (op.blocks == 1) {
        for_copies(op, run, room.slice(worker * kRowsPerCopy, kRowsPerCopy),
                   [&](int64_t first, Matrix<float> rows) {
                     multiply(LeftFactor::plain(rows), weight_of(op, relation), nullptr,
                              op.out.slice(first, rows.rows), Write::assign, nullptr);
                   });
        return;
      }
      const BlockWeight weight = blocks_of(op, relation);
      for (int64_t pair = run.begin; pair < run.end; ++pair) {
        if (pair + 1 < run.end) prefetch_row(op.x.row(op.pairs.neighbours[pair + 1]), op.x.stride());
        weight.multiply(op.x.row(op.pairs.neighbours[pair]), op.out.row(pair), Write::assign);
      }
    });
  });
}

void execute(Context& context, const TypedMatMulBackward& op) {
  if (!op.d_weights.empty()) weight_gradient(context, op);
  if (op.d_x.empty()) return;
  context.reuse_scratch();
  op.forward.blocks == 1 ? input_gradient_by_tiles(context, op) : input_gradient_by_rows(context, op);
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
