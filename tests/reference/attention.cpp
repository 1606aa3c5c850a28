#include "tests/reference/attention.h"

#include <algorithm>

#include "kernels/math/constants.h"
#include "tests/reference/activations.h"
#include "tests/reference/dense.h"

namespace metafuse::reference {
namespace {

/// One head of a subgraph, whose columns are head, head + heads, …
class AttentionHead {
 public:
  AttentionHead(const AttentionInputs& inputs, const Table& x, int32_t head, AttentionResults& results)
      : in_(inputs),
        x_(x),
        head_(head),
        results_(results),
        s_(node_scores(inputs.a_source)),
        t_(node_scores(inputs.a_target)),
        d_s_(x.rows),
        d_t_(x.rows) {}

  void run(const Table& d_out) {
    for (int32_t target = 0; target < in_.by_target.rows(); ++target) {
      const Row row = forward(target);
      if (d_out.rows > 0) backward(target, row, d_out);
    }
    node_scores_backward(in_.a_source, d_s_, results_.d_a_source);
    node_scores_backward(in_.a_target, d_t_, results_.d_a_target);
  }

 private:
  struct Row {
    std::vector<Real> slopes;          ///< Per edge.
    std::vector<double> shares, kept;  ///< Per edge.
    std::vector<Real> sums;            ///< Per column, before ELU.
  };

  bool scores_targets() const { return in_.a_target.rows > 0; }

  std::vector<Real> node_scores(const Table& a) const {
    std::vector<Real> scores(x_.rows);
    for (int64_t node = 0; node < x_.rows; ++node) {
      for (int64_t c = head_; c < a.columns; c += in_.heads) scores[node] += a[c] * x_(node, c);
    }
    return scores;
  }

  void node_scores_backward(const Table& a, const std::vector<Real>& d_scores, Table& d_a) {
    for (int64_t node = 0; node < x_.rows; ++node) {
      for (int64_t c = head_; c < a.columns; c += in_.heads) {
        d_a[c] += d_scores[node] * x_(node, c);
        results_.d_features(node, c) += d_scores[node] * a[c];
      }
    }
  }

  Row forward(int32_t target) {
    const auto sources = in_.by_target.row(target);
    const int32_t node = in_.first_target + target;
    const DropoutMask& mask = in_.edge_mask;
    Row row{.sums = std::vector<Real>(x_.columns)};
    std::vector<double> scores;
    for (const int32_t source : sources) {
      const Real score = s_[source] + (scores_targets() ? t_[node] : 0);
      results_.score_magnitude = std::max(results_.score_magnitude, score.magnitude);
      row.slopes.push_back(leaky_slope(score, kLeakySlope));
      scores.push_back(score.value * row.slopes.back().value);
      const bool kept = mask.keeps(mask.row_word(node) * mask.column_word(source) * mask.head_word(head_));
      row.kept.push_back(kept ? mask.scale : 0);
    }
    row.shares = softmax(scores);
    for (int64_t c = head_; c < x_.columns; c += in_.heads) {
      for (size_t e = 0; e < sources.size(); ++e)
        row.sums[c] += row.shares[e] * row.kept[e] * x_(sources[e], c);
      if (!sources.empty()) results_.out(target, c) = elu(row.sums[c]);
    }
    return row;
  }

  void backward(int32_t target, const Row& row, const Table& d_out) {
    const auto sources = in_.by_target.row(target);
    std::vector<Real> d_shares(sources.size());
    for (int64_t c = head_; c < x_.columns; c += in_.heads) {
      const Real d_sum = d_out(target, c) * elu_slope(row.sums[c]);
      for (size_t e = 0; e < sources.size(); ++e) {
        results_.d_features(sources[e], c) += row.shares[e] * row.kept[e] * d_sum;
        d_shares[e] += row.kept[e] * d_sum * x_(sources[e], c);
      }
    }
    const std::vector<Real> d_scores = softmax_backward(row.shares, d_shares);
    for (size_t e = 0; e < sources.size(); ++e) {
      d_s_[sources[e]] += d_scores[e] * row.slopes[e];
      if (scores_targets()) d_t_[in_.first_target + target] += d_scores[e] * row.slopes[e];
    }
  }

  const AttentionInputs& in_;
  const Table& x_;
  int32_t head_;
  AttentionResults& results_;
  std::vector<Real> s_, t_, d_s_, d_t_;
};

}  // namespace

AttentionResults attention(const AttentionInputs& inputs, const Table& d_out) {
  const Table x = dropout(inputs.features, inputs.feature_mask);
  AttentionResults results{.out = Table(inputs.by_target.rows(), x.columns),
                           .d_features = Table(x.rows, x.columns),
                           .d_a_source = Table(1, x.columns),
                           .d_a_target = Table(inputs.a_target.rows, inputs.a_target.columns)};
  for (int32_t head = 0; head < inputs.heads; ++head) AttentionHead(inputs, x, head, results).run(d_out);
  results.d_features = dropout(results.d_features, inputs.feature_mask);
  return results;
}

}  // namespace metafuse::reference
