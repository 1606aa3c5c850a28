// The references add up each instance, as the paper does, and know nothing of pairs.
#include "tests/reference/instance_cases.h"

#include <numeric>

#include "kernels/instance_attention.h"
#include "kernels/rotate.h"
#include "tests/reference/activations.h"
#include "tests/reference/dense.h"

namespace metafuse::reference {
namespace {

using InstanceRows = std::vector<int32_t>;
using TargetsInstances = std::vector<std::vector<InstanceRows>>;

Table rotated(const Table& x, const Table& angles, double scale, double direction) {
  Table out(x.rows, x.columns);
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t k = 0; k < angles.columns; ++k) {
      const Real cosine{scale * std::cos(angles[k].value), scale};
      const Real sine{scale * std::sin(direction * angles[k].value), scale};
      out(r, 2 * k) = x(r, 2 * k) * cosine - x(r, 2 * k + 1) * sine;
      out(r, 2 * k + 1) = x(r, 2 * k) * sine + x(r, 2 * k + 1) * cosine;
    }
  }
  return out;
}

TargetsInstances instances_of(const InstanceCase& shape) {
  TargetsInstances all(shape.ends.rows());
  for (int32_t target = 0; target < shape.ends.rows(); ++target) {
    const std::span<const int32_t> ends = shape.ends.row(target);
    for (size_t e = 0; e < ends.size(); ++e) {
      InstanceRows rows{ends[e]};
      for (size_t sharing = 8; std::ssize(rows) + 1 < shape.length; sharing *= 2)
        rows.push_back(ends[e / sharing * sharing]);
      if (shape.length > 1) rows.push_back(shape.ends.columns + target);
      all[target].push_back(rows);
    }
  }
  return all;
}

struct PlacedInstances {
  InstancePlan plan;
  int64_t longest_sum = 0;
};

PlacedInstances put_instances(Trial& trial, const InstanceCase& shape, const TargetsInstances& all) {
  HostCsr pairs{.columns = shape.ends.columns + shape.ends.rows()};
  std::vector<int32_t> members;
  for (const std::vector<InstanceRows>& instances : all) {
    InstanceRows rows;
    for (const InstanceRows& instance : instances) rows.append_range(instance);
    pairs.add_row(rows);
    const std::span<const int32_t> distinct = pairs.row(pairs.rows() - 1);
    for (const int32_t row : rows)
      members.push_back(static_cast<int32_t>(std::ranges::lower_bound(distinct, row) - distinct.begin()));
  }
  std::vector<int32_t> source_pairs(pairs.edge_count());
  std::ranges::iota(source_pairs, 0);
  std::ranges::stable_sort(source_pairs, {}, [&](int32_t pair) { return pairs.neighbours[pair]; });
  return {
      {.pairs = trial.put_plan(pairs, 0, shape.layout),
       .source_pairs = trial.put(source_pairs),
       .offsets = trial.put(shape.ends.offsets).data,
       .length = shape.length,
       .members = trial.put(members),
       .most_instances = shape.ends.largest_degree()},
      std::max(shape.ends.largest_degree() * shape.length, transposed(pairs).largest_degree() * shape.heads)};
}

Real sum_over(const InstanceRows& rows, const Table& table, int64_t column) {
  Real sum;
  for (const int32_t row : rows) sum += table(row, column);
  return sum;
}

struct InstanceReference {
  Table x, scores, d_out;
  DropoutMask mask;
  Table out{d_out.rows, x.columns}, d_x{x.rows, x.columns}, d_scores{scores.rows, scores.columns};

  void attend(int64_t target, int64_t head, const std::vector<InstanceRows>& instances) {
    std::vector<Real> slopes;
    std::vector<double> activated;
    std::vector<double> kept;
    for (const InstanceRows& rows : instances) {
      const Real score = sum_over(rows, scores, head);
      slopes.push_back(leaky_slope(score, kInstanceSlope));
      activated.push_back(score.value * slopes.back().value);
      const uint32_t word = mask.row_word(target) * mask.column_word(std::ssize(kept)) * mask.head_word(head);
      kept.push_back(mask.keeps(word) ? mask.scale : 0);
    }
    const std::vector<double> shares = softmax(activated);
    const int64_t row = target * scores.columns + head;
    std::vector<Real> d_shares(instances.size());
    for (int64_t c = 0; c < x.columns; ++c) {
      Real sum;
      for (size_t e = 0; e < instances.size(); ++e) sum += shares[e] * kept[e] * sum_over(instances[e], x, c);
      out(row, c) = elu(sum);
      const Real d_sum = d_out(row, c) * elu_slope(sum);
      for (size_t e = 0; e < instances.size(); ++e) {
        d_shares[e] += kept[e] * d_sum * sum_over(instances[e], x, c);
        for (const int32_t source : instances[e]) d_x(source, c) += shares[e] * kept[e] * d_sum;
      }
    }
    const std::vector<Real> d_activated = softmax_backward(shares, d_shares);
    for (size_t e = 0; e < instances.size(); ++e) {
      for (const int32_t source : instances[e]) d_scores(source, head) += d_activated[e] * slopes[e];
    }
  }
};

/// With ones in its padding, which the operation must not pass on.
Matrix<float> put_with_filled_padding(Trial& trial, const Table& table) {
  Table wide(table.rows, padded(table.columns), 1);
  for (int64_t r = 0; r < table.rows; ++r) {
    for (int64_t c = 0; c < table.columns; ++c) wide(r, c) = table(r, c);
  }
  return {trial.put(wide).data, table.rows, static_cast<int32_t>(table.columns)};
}

}  // namespace

void RotateCase::set_up(Trial& trial) const {
  constexpr float kScale = 0.25F;
  const Table x = trial.draw(rows, width);
  const Table angles = trial.draw(1, width / 2, angle_size);
  const Table d_out = trial.draw(rows, width);
  const Table addend = write == Write::add ? trial.draw(rows, width) : Table();
  const Table out = rotated(x, angles, kScale, 1);
  Table d_angles(1, width / 2);
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t k = 0; k < d_angles.columns; ++k)
      d_angles[k] += out(r, 2 * k) * d_out(r, 2 * k + 1) - out(r, 2 * k + 1) * d_out(r, 2 * k);
  }
  const Rotate op{trial.put(x), trial.put(angles), kScale, trial.output("out", out, roundings_for(2))};
  trial.set_forward(op);
  trial.set_backward(RotateBackward{
      op, trial.put(d_out), trial.output("d_x", rotated(d_out, angles, kScale, -1), roundings_for(2), addend),
      write, trial.output("d_angles", d_angles, roundings_for(rows))});
}

void InstanceCase::set_up(Trial& trial) const {
  const TargetsInstances all = instances_of(*this);
  const int64_t sources = int64_t{ends.columns} + ends.rows();
  const DropoutSource source = trial.dropout_source(training ? dropout : 0, 0);
  InstanceReference reference{.x = trial.draw(sources, width),
                              .scores = trial.draw(sources, heads, score_size),
                              .d_out = trial.draw(int64_t{ends.rows()} * heads, width),
                              .mask = Trial::mask_of(source, Purpose::edge_dropout)};
  for (int64_t target = 0; target < ends.rows(); ++target) {
    for (int64_t head = 0; head < heads && !all[target].empty(); ++head)
      reference.attend(target, head, all[target]);
  }
  const auto [plan, longest_sum] = put_instances(trial, *this, all);
  // exp turns a score's rounding into a weight's relative error.
  const double roundings = roundings_for(longest_sum) + 2.0 * length * score_size;
  const InstanceAttention op{plan, trial.put(reference.x), trial.put(reference.scores), source,
                             trial.output("out", reference.out, roundings)};
  trial.set_forward(op);
  if (!training) return;
  trial.set_backward(InstanceAttentionBackward{op, put_with_filled_padding(trial, reference.d_out),
                                               trial.output("d_x", reference.d_x, roundings),
                                               trial.output("d_scores", reference.d_scores, roundings)});
}

}  // namespace metafuse::reference
