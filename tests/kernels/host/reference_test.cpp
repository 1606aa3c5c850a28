// The judge is judged: the reference's gradients against finite differences, and the trial's comparison.
#include <gtest/gtest.h>

#include "kernels/devices.h"
#include "tests/reference/attention.h"
#include "tests/reference/dense.h"
#include "tests/reference/links.h"
#include "tests/reference/relations.h"
#include "tests/reference/sparse.h"
#include "tests/reference/trial.h"

namespace metafuse::reference {
namespace {

class Reference : public testing::Test {
 protected:
  std::unique_ptr<Backend> cpu = open_cpu(1);
  Trial trial{*cpu};
};

double inner_product(const Table& a, const Table& b) {
  double sum = 0;
  for (int64_t i = 0; i < std::ssize(a.cells); ++i) sum += a[i].value * b[i].value;
  return sum;
}

/// Central differences err by step² and by 1e-16 / step, each times something near ten.
void expect_gradient(const char* name, Table& argument, const Table& gradient,
                     const std::function<double()>& loss) {
  constexpr double kStep = 1e-6;
  ASSERT_EQ(argument.cells.size(), gradient.cells.size()) << name;
  for (int64_t i = 0; i < std::ssize(argument.cells); ++i) {
    const double at = argument[i].value;
    argument[i] = at + kStep;
    const double above = loss();
    argument[i] = at - kStep;
    const double below = loss();
    argument[i] = at;
    EXPECT_NEAR(gradient[i].value, (above - below) / (2 * kStep), 1e-8) << name << ' ' << i;
  }
}

TEST_F(Reference, AttentionGradientsWithDropout) {
  const DropoutSource source = trial.dropout_source(0.25F, 0);
  for (const bool same_nodes : {true, false}) {
    AttentionInputs inputs{.by_target = uniform_graph(7, 10, 3),
                           .first_target = 2,
                           .heads = 2,
                           .features = trial.draw(10, 12),
                           .a_source = trial.draw(1, 12),
                           .a_target = same_nodes ? trial.draw(1, 12) : Table(),
                           .feature_mask = Trial::mask_of(source, Purpose::feature_dropout),
                           .edge_mask = Trial::mask_of(source, Purpose::edge_dropout)};
    const Table d_out = trial.draw(7, 12);
    const AttentionResults results = attention(inputs, d_out);
    const auto loss = [&] { return inner_product(attention(inputs, {}).out, d_out); };
    expect_gradient("features", inputs.features, results.d_features, loss);
    expect_gradient("a_source", inputs.a_source, results.d_a_source, loss);
    expect_gradient("a_target", inputs.a_target, results.d_a_target, loss);
  }
}

TEST_F(Reference, MetapathAttentionGradients) {
  ViewScorer scorer{trial.draw(12, 5), trial.draw(5, 6), trial.draw(1, 6), trial.draw(1, 6)};
  const Table d_out = trial.draw(4, 5);
  const auto shares = [&] { return softmax(score_views(scorer, 3).values<double>()); };
  const auto loss = [&] { return inner_product(mix_views(scorer.views, shares()), d_out); };
  const Table d_scores = mix_views_backward(scorer.views, shares(), d_out);
  const ViewScorer gradients = score_views_backward(scorer, Table::list(shares()), d_scores, d_out);
  expect_gradient("views", scorer.views, gradients.views, loss);
  expect_gradient("weight", scorer.weight, gradients.weight, loss);
  expect_gradient("bias", scorer.bias, gradients.bias, loss);
  expect_gradient("query", scorer.query, gradients.query, loss);
}

TEST_F(Reference, MaxPoolGradient) {
  const HostCsr graph = uniform_graph(7, 10, 2);
  Table x = trial.draw(10, 3);
  const Table d_out = trial.draw(7, 3);
  expect_gradient("x", x, max_pool_backward(max_pool(graph, x).winners, d_out, 10),
                  [&] { return inner_product(max_pool(graph, x).out, d_out); });
}

TEST_F(Reference, LabelLossGradient) {
  Table logits = trial.draw(4, 3, 3);
  const auto loss = [&] { return cross_entropy(logits, {2, -1, 0, 1}, 0.5); };
  expect_gradient("logits", logits, loss().d_logits, [&] { return loss().value[0].value; });
}

TEST_F(Reference, PairLossGradients) {
  const HostCsr pairs = scrambled(uniform_graph(7, 10, 2));
  Table left = trial.draw(7, 3, 2);
  Table right = trial.draw(10, 3, 2);
  for (const double sign : {1, -1}) {
    const LogisticSum results = pair_loss(pairs, left, right, sign, 0.3);
    const auto loss = [&] { return pair_loss(pairs, left, right, sign, 0.3).value[0].value; };
    expect_gradient("left", left, results.d_a, loss);
    expect_gradient("right", right, results.d_b, loss);
  }
}

TEST_F(Reference, ColumnLossGradients) {
  Table outputs = trial.draw(3, 2, 3);
  const Table targets = trial.draw(3, 2);
  for (const bool logistic : {true, false}) {
    const auto loss = [&] { return column_loss(outputs, {0, -1, 0}, targets, 0.25, logistic); };
    expect_gradient("outputs", outputs, loss().d_logits, [&] { return loss().value[0].value; });
  }
}

TEST_F(Reference, TypedProductGradients) {
  const HostCsr pairs = uniform_graph(3, 5, 2);
  for (const int32_t blocks : {1, 2}) {
    Table x = trial.draw(5, 6);
    Table weights = trial.draw(pairs.rows() * x.columns / blocks, 4);
    const Table d_out = trial.draw(pairs.edge_count(), 4);
    const TypedProduct results = typed_product(pairs, x, weights, blocks, d_out);
    const auto loss = [&] { return inner_product(typed_product(pairs, x, weights, blocks, {}).out, d_out); };
    expect_gradient("x", x, results.d_x, loss);
    expect_gradient("weights", weights, results.d_weights, loss);
  }
}

TEST_F(Reference, TripleLossGradients) {
  Table entities = trial.draw(5, 3, 2);
  Table relations = trial.draw(3, 3, 2);
  const auto loss = [&] {
    return triple_loss({{0, 1, 2}, {2, 1, 2}, {3, 0, 0}}, {1, ~1, 2, ~0, ~3, 0}, entities, relations, 4, 0.3);
  };
  expect_gradient("entities", entities, loss().d_entities, [&] { return loss().value[0].value; });
  expect_gradient("relations", relations, loss().d_relations, [&] { return loss().value[0].value; });
}

TEST_F(Reference, MessagesAreDividedByTheirTargetsEdges) {
  const std::vector<Triple> edges{{1, 1, 0}, {0, 0, 0}, {1, 1, 1}, {2, 1, 0}, {1, 1, 0}};
  const MessagePlan plan = message_plan(edges, 3, 2, 2, Normaliser::relation);
  EXPECT_EQ(plan.pairs.neighbours, (std::vector{0, 1, 2}));
  EXPECT_EQ(plan.by_target.neighbours, (std::vector{0, 1, 1, 2, 1}));
  EXPECT_EQ(plan.by_target_scales, (std::vector{1.0, 1 / 3.0, 1 / 3.0, 1 / 3.0, 1.0}));
  EXPECT_EQ(message_plan(edges, 3, 2, 2, Normaliser::degree).by_pair_scales,
            (std::vector{0.25, 0.25, 0.25, 1.0, 0.25}));
}

TEST_F(Reference, TrialRefusesUnwrittenInexactAndSpilledResults) {
  const Matrix<float> out = trial.output("out", Table(1, 1, 1), roundings_for(1));
  const auto faults_with = [&](float value, float padding) {
    const std::array values{value, padding};
    cpu->upload(out.data, values.data(), sizeof values);
    return trial.faults();
  };
  EXPECT_NE(trial.faults(), "");
  EXPECT_EQ(faults_with(1.0000001F, 0), "");
  EXPECT_NE(faults_with(1.000001F, 0), "");
  EXPECT_NE(faults_with(1, 1e-30F), "");
}

}  // namespace
}  // namespace metafuse::reference
