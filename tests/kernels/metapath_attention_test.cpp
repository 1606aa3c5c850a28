#include "tests/kernels/agreement.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(ScoreViewsOp);
MF_SUITE_ON_EACH_BACKEND(MixViewsOp);

TEST_P(ScoreViewsOp, AnyShape) {
  constexpr std::array<ScoreViewsCase, 7> kShapes{{{1, 1, 1, 1},
                                                   {2, 4, 31, 33},
                                                   {3, 13, 33, 31},
                                                   {4, 37, 64, 128},
                                                   {2, 7, 150, 150},
                                                   {35, 2, 5, 3},
                                                   {2, 1100, 3, 5}}};
  for (ScoreViewsCase shape : kShapes) {
    for (const bool training : {true, false}) {
      shape.training = training;
      EXPECT_TRUE(agrees(backend(), shape))
          << shape.views << " views of " << shape.nodes << " x " << shape.width << ", training " << training;
    }
  }
}

TEST_P(ScoreViewsOp, SaturatedTanh) {
  for (const float size : {30.0F, 10'000.0F}) {
    EXPECT_TRUE(agrees(backend(), ScoreViewsCase{2, 9, 5, 33, true, size})) << size;
  }
}

TEST_P(ScoreViewsOp, PassesOnNan) {
  EXPECT_TRUE(agrees(backend(), ScoreViewsCase{3, 9, 33, 31, false}, Inputs::one_nan));
}

TEST_P(MixViewsOp, AnyShape) {
  constexpr std::array<MixViewsCase, 8> kShapes{
      {{2, 0, 3}, {1, 1, 1}, {2, 4, 31}, {3, 13, 33}, {4, 37, 64}, {2, 7, 150}, {35, 2, 5}, {2, 1100, 3}}};
  for (const MixViewsCase& shape : kShapes) {
    EXPECT_TRUE(agrees(backend(), shape))
        << shape.views << " views of " << shape.nodes << " x " << shape.width;
  }
}

TEST_P(MixViewsOp, ScoresFarApart) {
  for (const float size : {50.0F, 10'000.0F}) {
    EXPECT_TRUE(agrees(backend(), MixViewsCase{4, 9, 33, size})) << size;
  }
}

TEST_P(MixViewsOp, PassesOnNan) { EXPECT_TRUE(agrees(backend(), MixViewsCase{3, 9, 33}, Inputs::one_nan)); }

}  // namespace
}  // namespace metafuse::reference
