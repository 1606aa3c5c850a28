// Each strip of rows goes through its products and its tanh while it is in the cache.
#include "kernels/metapath_attention.h"

#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/metapath_attention.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/product.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kStripRows = 8 * kTileRows;

/// Calls visit(view, nodes, job, worker) for each block of nodes in each view.
template <class Visit>
void for_view_blocks(Context& context, int64_t views, const Blocks& blocks, const Visit& visit) {
  context.parallel_for(views * blocks.count(), [&](int64_t job, int worker) {
    visit(job / blocks.count(), blocks[job % blocks.count()], job, worker);
  });
}

double view_total(const double* per_job, int64_t view, const Blocks& blocks) {
  return std::accumulate(per_job + view * blocks.count(), per_job + (view + 1) * blocks.count(), 0.0);
}

}  // namespace

void execute(Context& context, const ScoreViews& op) {
  const int64_t nodes = op.views.rows / op.scores.size;
  const int64_t stride = op.weight.stride();
  const Blocks blocks(nodes, 6 * kStripRows);
  auto* totals = context.scratch<double>(op.scores.size * blocks.count());
  const Matrix<float> strips = context.scratch_rows(context.threads() * kStripRows, op.weight.columns);
  for_view_blocks(context, op.scores.size, blocks, [&](int64_t view, Range range, int64_t job, int worker) {
    double total = 0;
    for (int64_t node = range.begin; node < range.end; node += kStripRows) {
      const int64_t first = view * nodes + node;
      const int64_t rows = std::min(kStripRows, range.end - node);
      const Matrix<float> strip = strips.slice(worker * kStripRows, rows);
      Lookahead ahead;
      ahead.add(op.views.slice(first + rows, std::min(kStripRows, range.end - node - rows)));
      if (op.training) ahead.add(op.hidden.slice(first, rows));
      multiply(LeftFactor::plain(op.views.slice(first, rows)), op.weight, op.bias.data, strip, Write::assign,
               &ahead);
      float* hidden = op.training ? op.hidden.row(first) : strip.data;
      const float* query = op.query.data;
      Value score;
      for (int64_t at = 0; at < rows * stride; at += stride) {
        Value row_score;
        for (int64_t c = 0; c < stride; c += kLanes) {
          const Value activation = tanh_of(load(strip.data + at + c));
          store(hidden + at + c, activation);
          row_score = multiply_add(activation, load(query + c), row_score);
        }
        score = score + row_score;
      }
      total += sum_of_lanes(score);
    }
    totals[job] = total;
  });
  for (int64_t view = 0; view < op.scores.size; ++view) {
    op.scores[view] = static_cast<float>(view_total(totals, view, blocks) /
                                         static_cast<double>(std::max<int64_t>(nodes, 1)));
  }
}

void execute(Context& context, const MixViews& op) {
  const int64_t views = op.scores.size;
  const float largest = *std::max_element(op.scores.data, op.scores.data + views);
  float sum = 0;
  for (int64_t view = 0; view < views; ++view) sum += op.shares[view] = std::exp(op.scores[view] - largest);
  for (int64_t view = 0; view < views; ++view) op.shares[view] /= sum;
  const int64_t size = op.out.flat().size;
  context.for_ranges(size, 1 << 14, [op, views, size](Range range) {
    for (int64_t i = range.begin; i < range.end; i += kLanes) {
      Value mixed;
      for (int64_t view = 0; view < views; ++view) {
        mixed = multiply_add(op.shares[view], load(op.views.data + view * size + i), mixed);
      }
      store(op.out.data + i, mixed);
    }
  });
}

void execute(Context& context, const MixViewsBackward& op) {
  const int64_t views = op.shares.size;
  const int64_t size = op.d_out.flat().size;
  const Blocks blocks(size, 1 << 13);
  auto* dots = context.scratch<double>(views * blocks.count());
  for_view_blocks(context, views, blocks, [&](int64_t view, Range range, int64_t job, int /*worker*/) {
    dots[job] = dot(op.views.data + view * size + range.begin, op.d_out.data + range.begin, range.size());
  });
  double mean = 0;
  for (int64_t view = 0; view < views; ++view) mean += op.shares[view] * view_total(dots, view, blocks);
  for (int64_t view = 0; view < views; ++view) {
    op.d_scores[view] = static_cast<float>(op.shares[view] * (view_total(dots, view, blocks) - mean));
  }
}

void execute(Context& context, const ScoreViewsBackward& op) {
  const int64_t views = op.shares.size;
  const int64_t nodes = op.d_out.rows;
  const int64_t stride = op.weight.stride();
  const int64_t weight_size = op.weight.flat().size;
  const Matrix<const float> weight_transposed = transposed_copy(context, op.weight);
  // Each job has its own d_weight, d_bias and d_query, so jobs are few.
  const Blocks blocks(nodes, 4 * kStripRows, std::max<int64_t>(1, 64 / views));
  const Matrix<float> partials = context.scratch_rows(views * blocks.count(), weight_size + 2 * stride);
  const Matrix<float> strips = context.scratch_rows(context.threads() * kStripRows, op.weight.columns);
  for_view_blocks(context, views, blocks, [&](int64_t view, Range range, int64_t job, int worker) {
    const Matrix<float> d_weight{partials.row(job), op.weight.rows, op.weight.columns};
    float* d_bias = d_weight.data + weight_size;
    float* d_query = d_bias + stride;
    std::fill_n(d_bias, 2 * stride, 0.0F);
    const Value d_score = op.d_scores[view] / static_cast<float>(nodes);
    const Value share = op.shares[view];
    for (int64_t node = range.begin; node < range.end; node += kStripRows) {
      const int64_t first = view * nodes + node;
      const int64_t rows = std::min(kStripRows, range.end - node);
      const Matrix<float> d_hidden = strips.slice(worker * kStripRows, rows);
      const float* hidden = op.hidden.row(first);
      const float* query = op.query.data;
      for (int64_t at = 0; at < rows * stride; at += stride) {
        for (int64_t c = 0; c < stride; c += kLanes) {
          const Value activation = load(hidden + at + c);
          const Value d_before = d_score * load(query + c) * tanh_slope(activation);
          store(d_hidden.data + at + c, d_before);
          add_to(d_bias + c, d_before);
          add_to(d_query + c, d_score * activation);
        }
      }
      const Matrix<float> d_views = op.d_views.slice(first, rows);
      const View<const float> d_out = op.d_out.slice(node, rows).flat();
      for (int64_t i = 0; i < d_out.size; i += kLanes) store(d_views.data + i, share * load(&d_out[i]));
      const int64_t next_rows = std::min(kStripRows, range.end - node - rows);
      Lookahead ahead;
      ahead.add(op.d_views.slice(first + rows, next_rows));
      ahead.add(op.d_out.slice(node + rows, next_rows));
      ahead.add(op.hidden.slice(first + rows, next_rows));
      ahead.add(op.views.slice(first, rows));
      multiply(LeftFactor::plain(d_hidden), weight_transposed, nullptr, d_views, Write::add, &ahead);
      multiply(LeftFactor::transposed(op.views.slice(first, rows)), d_hidden, nullptr, d_weight,
               node == range.begin ? Write::assign : Write::add, &ahead);
    }
  });
  context.for_ranges(weight_size, 2048, [&](Range range) {
    sum_partials(partials, range.begin, range.size(), op.d_weight.data + range.begin);
  });
  sum_partials(partials, weight_size, stride, op.d_bias.data);
  sum_partials(partials, weight_size + stride, stride, op.d_query.data);
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
