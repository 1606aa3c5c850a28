#include "kernels/adam.h"
#include "kernels/dropout.h"
#include "kernels/label_loss.h"
#include "kernels/metapath_attention.h"
#include "tests/reference/cases.h"
#include "tests/reference/dense.h"

namespace metafuse::reference {
namespace {

/// exp turns the rounding of a score into a relative error, until it leaves float's range.
double softmax_roundings(int64_t terms, float score_size) {
  return roundings_for(terms) + std::min(2 * score_size, 88.0F);
}

}  // namespace

void AdamCase::set_up(Trial& trial) const {
  constexpr float kLearningRate = 0.25F;  // Large, so that an error in the update is not lost in the sum.
  Table gradients = trial.draw(1, size);
  const float history = steps_done > 0 ? 1 : 0;
  AdamState before{trial.draw(1, size), trial.draw(1, size, history), trial.draw(1, size, history)};
  for (Real& square : before.squares.cells) square = square.magnitude;
  if (size > 0) {  // Like padding, which must stay zero.
    for (Table* table : {&gradients, &before.parameters, &before.means, &before.squares}) (*table)[0] = 0;
  }
  const auto squared_norm = static_cast<float>(sum_squares(gradients)[0].value);
  Table clipped = gradients;
  if (most_norm > 0) {
    for (Real& cell : clipped.cells) cell = cell * std::min(1.0, most_norm / std::sqrt(double{squared_norm}));
  }
  const AdamState after = adam(before, clipped, kLearningRate, weight_decay, steps_done);
  const auto updated = [&](const char* name, const Table& from, const Table& to) {
    const View<float> list = trial.put(from.values<float>());
    trial.expect(name, list, to, 2 * roundings_for(1));
    return list;
  };
  trial.set_forward(Adam{.parameters = updated("parameters", before.parameters, after.parameters),
                         .gradients = trial.put(gradients.values<float>()),
                         .means = updated("means", before.means, after.means),
                         .squares = updated("squares", before.squares, after.squares),
                         .learning_rate = kLearningRate,
                         .weight_decay = weight_decay,
                         .epochs_done = trial.put(std::vector{steps_done / steps_per_epoch}).data,
                         .steps_per_epoch = steps_per_epoch,
                         .step_in_epoch = steps_done % steps_per_epoch,
                         .squared_norm = most_norm > 0 ? trial.put(std::vector{squared_norm}).data : nullptr,
                         .most_norm = most_norm});
}

void SumSquaresCase::set_up(Trial& trial) const {
  const Table x = trial.draw(1, size);
  trial.set_forward(SumSquares{trial.put(x.values<float>()),
                               trial.output("sum", sum_squares(x), roundings_for(size)).data});
}

void LabelLossCase::set_up(Trial& trial) const {
  constexpr float kScale = 0.3F;
  const Table logits = trial.draw(rows, classes, logit_size);
  std::vector<int32_t> labels(rows, kNoLabel);
  for (int32_t& label : labels) {
    if (trial.draw_below(100) < labelled_percent) label = trial.draw_below(classes);
  }
  const bool logistic = kind == LabelLoss::Kind::logistic;
  Table targets = trial.draw(kind == LabelLoss::Kind::softmax ? 0 : rows, classes);
  for (Real& target : targets.cells) target = logistic ? std::ceil(target.value) : target.value;
  const Loss loss = kind == LabelLoss::Kind::softmax ? cross_entropy(logits, labels, kScale)
                                                     : column_loss(logits, labels, targets, kScale, logistic);
  LabelLoss op{.logits = trial.put(logits),
               .labels = trial.put(labels),
               .scale = kScale,
               .loss = trial.output_list("loss", loss.value, roundings_for(rows + classes)).data,
               .kind = kind,
               .targets = trial.put(targets)};
  if (gradient) op.d_logits = trial.output("d_logits", loss.d_logits, softmax_roundings(classes, logit_size));
  trial.set_forward(op);
}

void DropoutCase::set_up(Trial& trial) const {
  const Table x = trial.draw(rows, width);
  const Matrix<float> input = trial.put(x);
  Dropout op{.x = input, .dropout = trial.dropout_source(rate, 7), .out = input, .write = write};
  const Table gates = gate == Gate::itself ? x : trial.draw(gate == Gate::none ? 0 : rows, width);
  op.gate = gate == Gate::itself ? input : trial.put(gates);
  const Table dropped = dropout(gated(x, gates), Trial::mask_of(op.dropout, Purpose::feature_dropout));
  if (in_place) {
    trial.expect("out", input, write == Write::add ? dropped + x : dropped, 1);
  } else {
    op.out = trial.output("out", dropped, 1, write == Write::add ? trial.draw(rows, width) : Table());
  }
  trial.set_forward(op);
}

void MatMulCase::set_up(Trial& trial) const {
  Table a = trial.draw(rows, inner);
  for (int64_t i = 0; live_rows >= 0 && i < std::ssize(a.cells); ++i) {
    if ((transposed == Transposed::a ? i % inner : i / inner) >= live_rows) a[i] = 0;
  }
  const Table b = trial.draw(inner, columns);
  const Table offsets = bias ? trial.draw(1, columns) : Table();
  const Table addend = write == Write::add ? trial.draw(rows, columns) : Table();
  trial.set_forward(
      MatMul{.a = trial.put(transposed == Transposed::a ? reference::transposed(a) : a),
             .b = trial.put(transposed == Transposed::b ? reference::transposed(b) : b),
             .transposed = transposed,
             .bias = trial.put(offsets),
             .out = trial.output("out", with_bias(product(a, b), offsets), roundings_for(inner), addend),
             .write = write,
             .live_rows = live_rows >= 0 ? trial.put(std::vector{live_rows}).data : nullptr});
}

void SumRowsCase::set_up(Trial& trial) const {
  const Table x = trial.draw(rows, width);
  trial.set_forward(SumRows{.x = trial.put(x), .out = trial.output("out", sum_rows(x), roundings_for(rows))});
}

void ScoreViewsCase::set_up(Trial& trial) const {
  const int64_t rows = int64_t{views} * nodes;
  const ViewScorer scorer{trial.draw(rows, width), trial.draw(width, hidden, weight_size),
                          trial.draw(1, hidden), trial.draw(1, hidden)};
  const double roundings = roundings_for(rows + width + hidden);
  const ScoreViews op{.views = trial.put(scorer.views),
                      .weight = trial.put(scorer.weight),
                      .bias = trial.put(scorer.bias),
                      .query = trial.put(scorer.query),
                      .hidden = trial.put(Table(rows, hidden, Trial::poison<float>())),
                      .training = training,
                      .scores = trial.output_list("scores", score_views(scorer, views), roundings)};
  trial.set_forward(op);
  if (!training) return;

  const Table shares = trial.draw(1, views);
  // A score is a mean, so this brings its term of d_views up to the size of the other.
  const Table d_scores = trial.draw(1, views, static_cast<float>(nodes));
  const Table d_out = trial.draw(nodes, width);
  const ViewScorer gradients = score_views_backward(scorer, shares, d_scores, d_out);
  trial.set_backward(
      ScoreViewsBackward{.views = op.views,
                         .weight = op.weight,
                         .query = op.query,
                         .hidden = op.hidden,
                         .shares = trial.put(shares.values<float>()),
                         .d_scores = trial.put(d_scores.values<float>()),
                         .d_out = trial.put(d_out),
                         .d_views = trial.output("d_views", gradients.views, roundings_for(width + hidden)),
                         .d_weight = trial.output("d_weight", gradients.weight, roundings),
                         .d_bias = trial.output("d_bias", gradients.bias, roundings),
                         .d_query = trial.output("d_query", gradients.query, roundings)});
}

void MixViewsCase::set_up(Trial& trial) const {
  const Table scores = trial.draw(1, views, score_size);
  const Table stacked = trial.draw(int64_t{views} * nodes, width);
  const Table d_out = trial.draw(nodes, width);
  const std::vector<double> shares = softmax(scores.values<double>());
  const double roundings = softmax_roundings(views, score_size);
  const MixViews op{.views = trial.put(stacked),
                    .scores = trial.put(scores.values<float>()),
                    .shares = trial.output_list("shares", Table::list(shares), roundings),
                    .out = trial.output("out", mix_views(stacked, shares), roundings)};
  trial.set_forward(op);
  trial.set_backward(MixViewsBackward{
      .views = op.views,
      .shares = op.shares,
      .d_out = trial.put(d_out),
      .d_scores = trial.output_list("d_scores", mix_views_backward(stacked, shares, d_out), roundings)});
}

}  // namespace metafuse::reference
