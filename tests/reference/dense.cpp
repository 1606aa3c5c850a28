#include "tests/reference/dense.h"

#include <algorithm>

#include "kernels/label_loss.h"
#include "kernels/math/constants.h"
#include "tests/reference/links.h"

namespace metafuse::reference {
namespace {

/// tanh is computed as a difference from one, so its error is absolute.
Table hidden_layer(const ViewScorer& scorer) {
  Table hidden = with_bias(product(scorer.views, scorer.weight), scorer.bias);
  for (Real& cell : hidden.cells) {
    const double y = std::tanh(cell.value);
    cell = {y, std::max(1.0, (1 - y * y) * cell.magnitude)};
  }
  return hidden;
}

}  // namespace

Table transposed(const Table& x) {
  Table out(x.columns, x.rows);
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t c = 0; c < x.columns; ++c) out(c, r) = x(r, c);
  }
  return out;
}

Table product(const Table& a, const Table& b) {
  Table out(a.rows, b.columns);
  for (int64_t r = 0; r < a.rows; ++r) {
    for (int64_t k = 0; k < a.columns; ++k) {
      for (int64_t c = 0; c < b.columns; ++c) out(r, c) += a(r, k) * b(k, c);
    }
  }
  return out;
}

Table with_bias(Table x, const Table& bias) {
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t c = 0; c < bias.columns; ++c) x(r, c) += bias[c];
  }
  return x;
}

Table sum_rows(const Table& x) { return product(Table(1, x.rows, 1), x); }

Table dropout(Table x, const DropoutMask& mask) {
  for (int64_t r = 0; r < x.rows; ++r) {
    for (int64_t c = 0; c < x.columns; ++c) {
      x(r, c) = mask.keeps(mask.row_word(r) * mask.column_word(c)) ? x(r, c) * mask.scale : 0;
    }
  }
  return x;
}

Table gated(Table x, const Table& gate) {
  for (int64_t i = 0; i < std::ssize(gate.cells); ++i) {
    if (gate[i].value <= 0) x[i] = 0;
  }
  return x;
}

Table sum_squares(const Table& x) { return product(x, transposed(x)); }

std::vector<double> softmax(const std::vector<double>& scores) {
  double largest = -HUGE_VAL;
  for (const double score : scores) largest = std::max(largest, score);
  std::vector<double> shares = scores;
  double sum = 0;
  for (double& share : shares) sum += share = std::exp(share - largest);
  for (double& share : shares) share /= sum;
  return shares;
}

std::vector<Real> softmax_backward(const std::vector<double>& shares, const std::vector<Real>& d_shares) {
  Real mean;
  for (size_t i = 0; i < shares.size(); ++i) mean += shares[i] * d_shares[i];
  std::vector<Real> d_scores(shares.size());
  for (size_t i = 0; i < shares.size(); ++i) d_scores[i] = shares[i] * (d_shares[i] - mean);
  return d_scores;
}

Loss cross_entropy(const Table& logits, const std::vector<int32_t>& labels, double scale) {
  Loss loss{Table(1, 1), Table(logits.rows, logits.columns)};
  for (int64_t r = 0; r < logits.rows; ++r) {
    if (labels[r] == kNoLabel) continue;
    std::vector<double> row(logits.columns);
    for (int64_t c = 0; c < logits.columns; ++c) row[c] = logits(r, c).value;
    const std::vector<double> shares = softmax(row);
    // The label's own share may underflow, so its logarithm is found from the likeliest class's.
    const auto likeliest = std::ranges::max_element(row) - row.begin();
    const double term = row[likeliest] - row[labels[r]] - std::log(shares[likeliest]);
    loss.value[0] += scale * Real(term, 1 + term);
    for (int64_t c = 0; c < logits.columns; ++c) {
      loss.d_logits(r, c) = scale * (Real(shares[c]) - (c == labels[r] ? 1 : 0));
    }
  }
  return loss;
}

Loss column_loss(const Table& outputs, const std::vector<int32_t>& labels, const Table& targets, double scale,
                 bool logistic) {
  Loss loss{Table(1, 1), Table(outputs.rows, outputs.columns)};
  for (int64_t i = 0; i < std::ssize(outputs.cells); ++i) {
    if (labels[i / outputs.columns] == kNoLabel) continue;
    const Real error = outputs[i] - targets[i];
    const LogSigmoid of_absence = log_sigmoid(-1 * outputs[i]);
    loss.value[0] += scale * (logistic ? -1 * of_absence.value - targets[i] * outputs[i] : error * error);
    loss.d_logits[i] = scale * (logistic ? of_absence.slope - targets[i] : 2 * error);
  }
  return loss;
}

AdamState adam(AdamState state, const Table& gradients, double learning_rate, double weight_decay,
               int32_t steps_done) {
  const double beta1 = kAdamBeta1;
  const double beta2 = kAdamBeta2;
  for (int64_t i = 0; i < gradients.columns; ++i) {
    const Real gradient = gradients[i] + weight_decay * state.parameters[i];
    state.means[i] = beta1 * state.means[i] + (1 - beta1) * gradient;
    state.squares[i] = beta2 * state.squares[i] + (1 - beta2) * gradient * gradient;
    const Real mean = state.means[i] * (1 / (1 - std::pow(beta1, steps_done + 1)));
    const double square = state.squares[i].value / (1 - std::pow(beta2, steps_done + 1));
    state.parameters[i] += mean * (-learning_rate / (std::sqrt(square) + kAdamEpsilon));
  }
  return state;
}

Table score_views(const ViewScorer& scorer, int64_t count) {
  const Table row_scores = product(hidden_layer(scorer), transposed(scorer.query));
  const int64_t nodes = scorer.views.rows / count;
  Table scores(1, count);
  for (int64_t r = 0; r < row_scores.rows; ++r) {
    scores[r / nodes] += row_scores[r] * (1 / static_cast<double>(nodes));
  }
  return scores;
}

ViewScorer score_views_backward(const ViewScorer& scorer, const Table& shares, const Table& d_scores,
                                const Table& d_out) {
  const Table hidden = hidden_layer(scorer);
  const int64_t nodes = d_out.rows;
  Table d_row_scores(1, hidden.rows);
  Table d_linear(hidden.rows, hidden.columns);
  Table d_mixed(hidden.rows, d_out.columns);
  for (int64_t r = 0; r < hidden.rows; ++r) {
    d_row_scores[r] = d_scores[r / nodes] * (1 / static_cast<double>(nodes));
    for (int64_t c = 0; c < hidden.columns; ++c) {
      const Real y = hidden(r, c);
      d_linear(r, c) = d_row_scores[r] * scorer.query[c] * Real(1 - y.value * y.value, y.magnitude);
    }
    for (int64_t c = 0; c < d_out.columns; ++c) d_mixed(r, c) = shares[r / nodes] * d_out(r % nodes, c);
  }
  return {.views = product(d_linear, transposed(scorer.weight)) + d_mixed,
          .weight = product(transposed(scorer.views), d_linear),
          .bias = sum_rows(d_linear),
          .query = product(d_row_scores, hidden)};
}

Table mix_views(const Table& views, const std::vector<double>& shares) {
  Table out(views.rows / std::ssize(shares), views.columns);
  for (int64_t r = 0; r < views.rows; ++r) {
    for (int64_t c = 0; c < views.columns; ++c) out(r % out.rows, c) += shares[r / out.rows] * views(r, c);
  }
  return out;
}

Table mix_views_backward(const Table& views, const std::vector<double>& shares, const Table& d_out) {
  std::vector<Real> d_shares(shares.size());
  for (int64_t r = 0; r < views.rows; ++r) {
    for (int64_t c = 0; c < views.columns; ++c) {
      d_shares[r / d_out.rows] += d_out(r % d_out.rows, c) * views(r, c);
    }
  }
  Table d_scores(1, std::ssize(shares));
  d_scores.cells = softmax_backward(shares, d_shares);
  return d_scores;
}

}  // namespace metafuse::reference
