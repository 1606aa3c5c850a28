#include "kernels/attention.h"

#include "tests/kernels/agreement.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(AttentionOp);

/// One subgraph within a node type, and one between two.
std::vector<AttentionCase::Subgraph> both_kinds() {
  return {{.graph = uniform_graph(21, 21, 3), .same_nodes = true}, {.graph = power_law_graph(13, 40, 6)}};
}

TEST_P(AttentionOp, TargetReceivesItsSourceAndNotItself) {
  for (const bool same_nodes : {false, true}) {
    Trial trial(backend());
    const auto column = [](std::vector<double> values) {
      Table table(std::ssize(values), 1);
      table.cells.assign(values.begin(), values.end());
      return table;
    };
    AttentionSubgraph subgraph{.edges = trial.put_plan(from_lists(2, {{}, {0}}), 0),
                               .features = trial.put(column({1, 100})),
                               .a_source = trial.put(column({0.5})),
                               .a_target = trial.put(same_nodes ? column({0.25}) : Table()),
                               .out = trial.output("out", column({0, 1}), roundings_for(1))};
    subgraph.state = trial.put(std::vector<float>(backend().attention_state_size(subgraph, 1)));
    backend().run(Attention{.subgraphs = {&subgraph, 1}});
    EXPECT_EQ(trial.faults(), "");
  }
}

TEST_P(AttentionOp, AnyGraphInAnyLayout) {
  for (const auto& [name, graph] : small_graphs()) {
    const bool can_be_same_nodes = graph.rows() <= graph.columns;
    for (const Layout layout : kLayouts) {
      const AttentionCase shape{.subgraphs = {{graph}, {graph, can_be_same_nodes}}, .layout = layout};
      EXPECT_TRUE(agrees(backend(), shape)) << name << ", " << layout;
    }
  }
}

TEST_P(AttentionOp, AnyWidthAndHeadCount) {
  constexpr std::array<std::pair<int32_t, int32_t>, 19> kShapes{{{1, 1},
                                                                 {31, 1},
                                                                 {31, 31},
                                                                 {33, 1},
                                                                 {33, 3},
                                                                 {33, 11},
                                                                 {6, 2},
                                                                 {64, 1},
                                                                 {64, 2},
                                                                 {64, 4},
                                                                 {64, 16},
                                                                 {8, 8},
                                                                 {24, 8},
                                                                 {128, 8},
                                                                 {150, 3},
                                                                 {160, 1},
                                                                 {264, 8},
                                                                 {155, 31},
                                                                 {96, 48}}};
  for (const auto& [width, heads] : kShapes) {
    for (const bool training : {true, false}) {
      const AttentionCase shape{.subgraphs = both_kinds(),
                                .width = width,
                                .heads = heads,
                                .training = training,
                                .layout = {.piece_edges = 7}};
      EXPECT_TRUE(agrees(backend(), shape)) << width << " wide, " << heads << " heads, training " << training;
    }
  }
}

TEST_P(AttentionOp, AnyDropoutRate) {
  for (const float rate : {0.0F, 0.1F, 0.9F}) {
    for (const bool training : {true, false}) {
      const AttentionCase shape{.subgraphs = both_kinds(), .dropout = rate, .training = training};
      EXPECT_TRUE(agrees(backend(), shape)) << "rate " << rate << ", training " << training;
    }
  }
}

TEST_P(AttentionOp, ScoresFarApart) {
  constexpr std::array<std::pair<float, float>, 7> kPolesAndSpreads{
      {{10'000, 0}, {0, 10'000}, {0, 10}, {0, 20}, {0, 50}, {45, 5}, {0, 100}}};
  for (const auto& [pole, spread] : kPolesAndSpreads) {
    for (const auto& [width, heads] : {std::pair{64, 8}, {12, 3}}) {
      AttentionCase shape{.subgraphs = both_kinds(),
                          .width = width,
                          .heads = heads,
                          .dropout = 0,
                          .score_pole = pole,
                          .score_spread = spread};
      SCOPED_TRACE(testing::Message() << "pole " << pole << ", spread " << spread << ", width " << width);
      EXPECT_TRUE(agrees(backend(), shape));
      shape.dropout = 0.3F;
      shape.layout.piece_edges = 2;
      EXPECT_TRUE(agrees(backend(), shape)) << "with dropout, in pieces";
      shape.training = false;
      EXPECT_TRUE(agrees(backend(), shape)) << "evaluating, in pieces";
    }
  }
}

TEST_P(AttentionOp, TilesOfAnyGraph) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const int32_t piece_edges : {0, 3}) {
      const AttentionCase shape{.subgraphs = {{graph}, {graph, graph.rows() <= graph.columns}},
                                .layout = {.piece_edges = piece_edges, .tiled = true}};
      EXPECT_TRUE(agrees(backend(), shape)) << name << ", " << shape.layout;
    }
  }
}

TEST_P(AttentionOp, TilesOfAnyWidthAndScores) {
  for (const auto& [width, heads] : {std::pair{64, 8}, {33, 3}, {112, 1}}) {
    for (const float spread : {0.0F, 15.0F, 10'000.0F}) {
      for (const bool training : {true, false}) {
        const AttentionCase shape{
            .subgraphs = {{.graph = near_dense_graph(7, 60, 0.6), .same_nodes = true, .first_target = 9}},
            .width = width,
            .heads = heads,
            .dropout = 0.3F,
            .training = training,
            .layout = {.piece_edges = 0, .tiled = true},
            .score_spread = spread};
        EXPECT_TRUE(agrees(backend(), shape))
            << width << " wide, spread " << spread << ", training " << training;
      }
    }
  }
}

TEST_P(AttentionOp, TilesPastAWindowOfSources) {
  const HostCsr graph = near_dense_graph(5, 1400, 0.3);
  EXPECT_TRUE(agrees(backend(), AttentionCase{.subgraphs = {{graph, true}, {transposed(graph)}},
                                              .width = 4,
                                              .heads = 2,
                                              .layout = {.tiled = true}}));
}

TEST_P(AttentionOp, RangeOfTargets) {
  for (const auto& [width, heads] : {std::pair{64, 8}, {33, 3}}) {
    const AttentionCase shape{
        .subgraphs = {{.graph = uniform_graph(11, 30, 4), .same_nodes = true, .first_target = 7},
                      {.graph = uniform_graph(5, 30, 4), .same_nodes = true, .first_target = 25},
                      {.graph = uniform_graph(11, 9, 2), .first_target = 1000}},
        .width = width,
        .heads = heads};
    EXPECT_TRUE(agrees(backend(), shape)) << width << " wide";
  }
}

TEST_P(AttentionOp, ManySubgraphsThatShareGradients) {
  AttentionCase shape{.layout = {.piece_edges = 4}};
  for (int32_t index = 0; index < 19; ++index) {
    // Threes share features, across every multiple of eight. The first of a three may add too, and one
    // late subgraph overwrites what came before it.
    const int32_t nodes = 6 + index / 3;
    const bool first = index % 3 == 0;
    shape.subgraphs.push_back({.graph = uniform_graph(nodes - index % 2, nodes, 2, index),
                               .same_nodes = index % 2 == 0,
                               .write = (first && index % 2 == 0) || index == 13 ? Write::assign : Write::add,
                               .shares_features = !first});
  }
  EXPECT_TRUE(agrees(backend(), shape));
}

TEST_P(AttentionOp, RowsPastTheBackendsOwnPieces) {
  const HostCsr graph = hub_graph(2 * backend().piece_edges() + 5);
  EXPECT_TRUE(agrees(backend(), AttentionCase{.subgraphs = {{graph, true}, {transposed(graph)}}}));
}

TEST_P(AttentionOp, Hub) {
  for (const auto& [name, graph] : hub_graphs()) {
    const AttentionCase shape{.subgraphs = {{graph, graph.rows() <= graph.columns}}, .width = 4, .heads = 2};
    EXPECT_TRUE(agrees(backend(), shape)) << name;
  }
}

TEST_P(AttentionOp, PassesOnNan) {
  for (const auto& [width, heads] : {std::pair{64, 8}, {33, 3}}) {
    for (const int32_t piece_edges : {0, 3}) {
      const AttentionCase shape{.subgraphs = {{near_dense_graph(12, 12, 0.7), true}},
                                .width = width,
                                .heads = heads,
                                .training = false,
                                .layout = {piece_edges}};
      EXPECT_TRUE(agrees(backend(), shape, Inputs::one_nan)) << width << " wide, " << shape.layout;
    }
  }
}

}  // namespace
}  // namespace metafuse::reference
