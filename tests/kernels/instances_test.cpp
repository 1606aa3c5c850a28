#include "tests/kernels/agreement.h"
#include "tests/reference/instance_cases.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(RotateOp);
MF_SUITE_ON_EACH_BACKEND(InstanceAttentionOp);

TEST_P(RotateOp, AnyShape) {
  for (const int32_t width : {2, 30, 34, 64, 150}) {
    for (const auto& [rows, write] : {std::pair{0, Write::assign}, {1, Write::add}, {19, Write::assign}})
      EXPECT_TRUE(agrees(backend(), RotateCase{rows, width, write})) << rows << " x " << width;
  }
  EXPECT_TRUE(agrees(backend(), RotateCase{1100, 6, Write::add}));
}

TEST_P(RotateOp, ManyTurns) { EXPECT_TRUE(agrees(backend(), RotateCase{5, 64, Write::assign, 1000})); }

TEST_P(RotateOp, PassesOnNan) { EXPECT_TRUE(agrees(backend(), RotateCase{5, 34}, Inputs::one_nan)); }

TEST_P(InstanceAttentionOp, AnyGraph) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(agrees(backend(), InstanceCase{.ends = graph, .width = 6, .heads = 3, .layout = layout}))
          << name << ", " << layout;
    }
  }
}

TEST_P(InstanceAttentionOp, AnyWidthAndHeads) {
  for (const auto& [width, heads] : {std::pair{1, 1}, {2, 17}, {31, 5}, {33, 2}, {64, 8}, {150, 4}}) {
    EXPECT_TRUE(
        agrees(backend(), InstanceCase{.ends = uniform_graph(7, 27, 5), .width = width, .heads = heads}))
        << heads << " heads of " << width;
  }
}

TEST_P(InstanceAttentionOp, AnyLengthWithRepeatedInstances) {
  for (const int32_t length : {1, 2, 5}) {
    for (const bool training : {true, false}) {
      const InstanceCase shape{
          .ends = scrambled(uniform_graph(9, 40, 9)), .length = length, .width = 4, .training = training};
      EXPECT_TRUE(agrees(backend(), shape)) << length << " rows, training " << training;
    }
  }
}

TEST_P(InstanceAttentionOp, Hubs) {
  for (const HostCsr& ends : {hub_graph(3000), transposed(hub_graph(3000))}) {
    EXPECT_TRUE(
        agrees(backend(), InstanceCase{.ends = ends, .width = 2, .heads = 1, .layout = {.piece_edges = 64}}));
  }
}

TEST_P(InstanceAttentionOp, ScoresFarApart) {
  for (const float size : {50.0F, 10'000.0F}) {
    EXPECT_TRUE(
        agrees(backend(), InstanceCase{.ends = uniform_graph(9, 27, 5), .width = 4, .score_size = size}))
        << size;
  }
}

TEST_P(InstanceAttentionOp, PassesOnNan) {
  EXPECT_TRUE(
      agrees(backend(), InstanceCase{.ends = near_dense_graph(3, 20, 1), .width = 4}, Inputs::one_nan));
}

}  // namespace
}  // namespace metafuse::reference
