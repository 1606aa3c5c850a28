// The sums and maxima over neighbours: Aggregate, MaxPool and SparseMatMul.
#include "kernels/aggregate.h"
#include "tests/kernels/agreement.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(AggregateOp);
MF_SUITE_ON_EACH_BACKEND(MaxPoolOp);
MF_SUITE_ON_EACH_BACKEND(SparseMatMulOp);

TEST_P(AggregateOp, TargetReceivesItsSourceAndNotItself) {
  Trial trial(backend());
  Table x(2, 1);
  x.cells = {1, 100};
  Table expected(2, 1);
  expected.cells = {0, 1};
  backend().run(Aggregate{.edges = trial.put(from_lists(2, {{}, {0}})),
                          .x = trial.put(x),
                          .out = trial.output("out", expected, 0)});
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(AggregateOp, AnyGraphInAnyLayout) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(agrees(backend(), AggregateCase{graph, 33, layout})) << name << ", " << layout;
    }
  }
}

TEST_P(AggregateOp, AnyWidthWithAnyScales) {
  for (const int32_t width : kWidths) {
    for (const int scales : {0, 1, 2, 3}) {
      const AggregateCase shape{power_law_graph(17, 23, 4), width, {4}, scales % 2 == 1, scales / 2 == 1};
      EXPECT_TRUE(agrees(backend(), shape)) << width << " wide, scales " << scales;
    }
  }
}

TEST_P(AggregateOp, ScalesEachEdgeAndAdds) {
  for (const Layout layout : kLayouts) {
    for (const int32_t width : {3, 150}) {
      for (const int options : {1, 2, 3, 7}) {
        const bool all_scales = options > 3;
        const AggregateCase shape{
            scrambled(power_law_graph(17, 23, 4)),   width, layout, all_scales, all_scales, options % 2 == 1,
            options > 1 ? Write::add : Write::assign};
        EXPECT_TRUE(agrees(backend(), shape)) << layout << ", " << width << " wide, options " << options;
      }
    }
  }
}

TEST_P(AggregateOp, Hub) {
  for (const auto& [name, graph] : hub_graphs()) {
    EXPECT_TRUE(agrees(backend(), AggregateCase{graph, 3}, Inputs::whole_numbers)) << name;
  }
}

TEST_P(AggregateOp, PassesOnNan) {
  EXPECT_TRUE(agrees(backend(), AggregateCase{near_dense_graph(9, 9, 0.7), 33, {3}}, Inputs::one_nan));
}

// Whole numbers tie often, which tests that the first source wins and that zero has no winner.
TEST_P(MaxPoolOp, AnyGraphInAnyLayoutWithTies) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(agrees(backend(), MaxPoolCase{graph, 33, layout}, Inputs::whole_numbers))
          << name << ", " << layout;
    }
  }
}

TEST_P(MaxPoolOp, AnyWidth) {
  for (const int32_t width : kWidths) {
    EXPECT_TRUE(agrees(backend(), MaxPoolCase{power_law_graph(17, 23, 4), width, {4}})) << width << " wide";
  }
}

TEST_P(MaxPoolOp, Hub) {
  const HostCsr hub = hub_graph(kHubLeaves);
  EXPECT_TRUE(agrees(backend(), MaxPoolCase{hub, 3}));
  EXPECT_TRUE(agrees(backend(), MaxPoolCase{transposed(hub), 3}, Inputs::whole_numbers));
}

TEST_P(SparseMatMulOp, AnyGraphWithAndWithoutBias) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const int32_t piece_edges : {Layout::kBackendsOwn, 0, 3}) {
      for (const bool bias : {false, true}) {
        EXPECT_TRUE(agrees(backend(), SparseMatMulCase{graph, 33, piece_edges, bias}))
            << name << ", pieces of " << piece_edges << ", bias " << bias;
      }
    }
  }
}

TEST_P(SparseMatMulOp, AnyWidth) {
  for (const int32_t width : kWidths) {
    EXPECT_TRUE(agrees(backend(), SparseMatMulCase{power_law_graph(17, 23, 4), width, 4}))
        << width << " wide";
  }
}

TEST_P(SparseMatMulOp, Hub) {
  for (const auto& [name, graph] : hub_graphs()) {
    EXPECT_TRUE(agrees(backend(), SparseMatMulCase{graph, 3}, Inputs::whole_numbers)) << name;
  }
}

TEST_P(SparseMatMulOp, PassesOnNan) {
  EXPECT_TRUE(agrees(backend(), SparseMatMulCase{near_dense_graph(9, 9, 0.7), 33}, Inputs::one_nan));
}

}  // namespace
}  // namespace metafuse::reference
