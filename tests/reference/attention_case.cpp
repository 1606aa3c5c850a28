#include <fmt/core.h>

#include "kernels/attention.h"
#include "tests/reference/attention.h"
#include "tests/reference/cases.h"

namespace metafuse::reference {
namespace {

bool has_large_scores(const AttentionCase& shape) { return shape.score_pole > 0 || shape.score_spread > 0; }

/// Large scores come from each head's first column, which weighs one in the scores and nothing in the loss.
/// The other columns then stay well conditioned, and show a wrong weight.
Table with_first_columns(Table table, const AttentionCase& shape, double value) {
  if (!has_large_scores(shape)) return table;
  for (int64_t r = 0; r < table.rows; ++r) {
    for (int32_t head = 0; head < shape.heads; ++head) table(r, head) = value;
  }
  return table;
}

Table draw_features(Trial& trial, const AttentionCase& shape, int32_t rows) {
  Table features = trial.draw(rows, shape.width);
  if (!has_large_scores(shape)) return features;
  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t head = 0; head < shape.heads; ++head) {
      const float pole = trial.draw_below(2) == 0 ? shape.score_pole : -shape.score_pole;
      features(r, head) = static_cast<float>(pole + features(r, head).value * (1 + shape.score_spread));
    }
  }
  return features;
}

Table draw_score_weights(Trial& trial, const AttentionCase& shape) {
  const float size = 2 * std::sqrt(static_cast<float>(shape.heads) / static_cast<float>(shape.width));
  return with_first_columns(trial.draw(1, shape.width, size), shape, 1);
}

/// Subgraphs that share their features, and what their one gradient must come to.
struct FeatureGroup {
  Table features, gradient;
  Matrix<float> placed, d_placed;
  double roundings = 0;
};

FeatureGroup start_group(Trial& trial, const AttentionCase& shape, const AttentionCase::Subgraph& first) {
  const int32_t rows = first.graph.columns;
  FeatureGroup group{.features = draw_features(trial, shape, rows)};
  group.placed = trial.put(group.features);
  if (shape.training) {
    group.gradient = first.write == Write::add ? trial.draw(rows, shape.width)
                                               : Table(rows, shape.width, Trial::poison<float>());
    group.d_placed = trial.put(group.gradient);
  }
  return group;
}

AttentionSubgraph add_subgraph(Trial& trial, const AttentionCase& shape, uint32_t index,
                               FeatureGroup& group) {
  const AttentionCase::Subgraph& part = shape.subgraphs[index];
  const DropoutSource source = trial.dropout_source(shape.dropout, index);
  const DropoutSource in_effect = shape.training ? source : DropoutSource();
  const AttentionInputs inputs{.by_target = part.graph,
                               .first_target = part.first_target,
                               .heads = shape.heads,
                               .features = group.features,
                               .a_source = draw_score_weights(trial, shape),
                               .a_target = part.same_nodes ? draw_score_weights(trial, shape) : Table(),
                               .feature_mask = Trial::mask_of(in_effect, Purpose::feature_dropout),
                               .edge_mask = Trial::mask_of(in_effect, Purpose::edge_dropout)};
  const Table d_out =
      shape.training ? with_first_columns(trial.draw(part.graph.rows(), shape.width), shape, 0) : Table();
  const AttentionResults results = attention(inputs, d_out);

  // exp turns a score's rounding into a weight's relative error: a rounding or two, for each of two scores.
  const int64_t longest_sum = std::max(part.graph.largest_degree(), transposed(part.graph).largest_degree());
  const double roundings = roundings_for(longest_sum) + 4 * results.score_magnitude;
  const auto output = [&](const char* name, const Table& expected) {
    return trial.output(fmt::format("subgraph {}: {}", index, name), expected, roundings);
  };
  AttentionSubgraph subgraph{.edges = trial.put_plan(part.graph, part.first_target, shape.layout),
                             .features = group.placed,
                             .a_source = trial.put(inputs.a_source),
                             .a_target = trial.put(inputs.a_target),
                             .dropout = source,
                             .out = output("out", results.out)};
  subgraph.state = trial.put(
      std::vector(trial.backend().attention_state_size(subgraph, shape.heads), Trial::poison<float>()));
  if (!shape.training) return subgraph;

  subgraph.d_out = trial.put(d_out);
  subgraph.d_features = group.d_placed;
  subgraph.d_features_write = part.write;
  subgraph.d_a_source = output("d_a_source", results.d_a_source);
  subgraph.d_a_target = output("d_a_target", results.d_a_target);
  group.gradient = part.write == Write::add ? group.gradient + results.d_features : results.d_features;
  group.roundings = std::max(group.roundings, roundings);
  return subgraph;
}

}  // namespace

void AttentionCase::set_up(Trial& trial) const {
  std::vector<AttentionSubgraph> placed;
  std::vector<FeatureGroup> groups;
  for (uint32_t index = 0; index < subgraphs.size(); ++index) {
    if (!subgraphs[index].shares_features) groups.push_back(start_group(trial, *this, subgraphs[index]));
    placed.push_back(add_subgraph(trial, *this, index, groups.back()));
  }
  const Attention op{.subgraphs = trial.keep(placed), .heads = heads, .training = training};
  trial.set_forward(op);
  if (!training) return;
  trial.set_backward(AttentionBackward{.subgraphs = op.subgraphs, .heads = heads});
  for (size_t index = 0; index < groups.size(); ++index) {
    const FeatureGroup& group = groups[index];
    trial.expect(fmt::format("d_features {}", index), group.d_placed, group.gradient, group.roundings);
  }
}

}  // namespace metafuse::reference
