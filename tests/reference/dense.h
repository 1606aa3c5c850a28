// The dense operations, as a textbook writes them. The headers in kernels/ give the contracts.
#pragma once

#include "kernels/math/dropout_mask.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

Table transposed(const Table& x);
Table product(const Table& a, const Table& b);
Table with_bias(Table x, const Table& bias);
Table sum_rows(const Table& x);
Table dropout(Table x, const DropoutMask& mask);
Table gated(Table x, const Table& gate);
Table sum_squares(const Table& x);

std::vector<double> softmax(const std::vector<double>& scores);
std::vector<Real> softmax_backward(const std::vector<double>& shares, const std::vector<Real>& d_shares);

struct Loss {
  Table value, d_logits;
};
Loss cross_entropy(const Table& logits, const std::vector<int32_t>& labels, double scale);

/// The logistic loss, or else the squared one.
Loss column_loss(const Table& outputs, const std::vector<int32_t>& labels, const Table& targets, double scale,
                 bool logistic);

struct AdamState {
  Table parameters, means, squares;
};
AdamState adam(AdamState state, const Table& gradients, double learning_rate, double weight_decay,
               int32_t steps_done);

struct ViewScorer {
  Table views, weight, bias, query;
};
Table score_views(const ViewScorer& scorer, int64_t count);
/// The gradient of each of the scorer's members.
ViewScorer score_views_backward(const ViewScorer& scorer, const Table& shares, const Table& d_scores,
                                const Table& d_out);

Table mix_views(const Table& views, const std::vector<double>& shares);
Table mix_views_backward(const Table& views, const std::vector<double>& shares, const Table& d_out);

}  // namespace metafuse::reference
