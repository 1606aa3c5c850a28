// Products, dropout, the loss and the optimiser.
#include "tests/kernels/agreement.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(MatMulOp);
MF_SUITE_ON_EACH_BACKEND(SumRowsOp);
MF_SUITE_ON_EACH_BACKEND(DropoutOp);
MF_SUITE_ON_EACH_BACKEND(LabelLossOp);
MF_SUITE_ON_EACH_BACKEND(AdamOp);

TEST_P(MatMulOp, AnyShapeInEveryForm) {
  constexpr std::array<std::array<int32_t, 3>, 10> kShapes{{{0, 5, 3},
                                                            {5, 0, 3},
                                                            {1, 1, 1},
                                                            {7, 31, 33},
                                                            {33, 1, 31},
                                                            {31, 33, 1},
                                                            {13, 64, 128},
                                                            {70, 9, 150},
                                                            {5, 1100, 20},
                                                            {3, 260, 530}}};
  for (const auto& [rows, inner, columns] : kShapes) {
    for (const Transposed form : {Transposed::none, Transposed::a, Transposed::b}) {
      for (const int options : {0, 1, 2, 3}) {
        const MatMulCase shape{
            rows, inner, columns, form, options % 2 == 1, options < 2 ? Write::assign : Write::add};
        EXPECT_TRUE(agrees(backend(), shape))
            << rows << " x " << inner << " x " << columns << ", form " << static_cast<int>(form) << ", bias "
            << shape.bias << ", adding " << (shape.write == Write::add);
      }
    }
  }
}

TEST_P(MatMulOp, SumsOverManyNodesExactly) {
  EXPECT_TRUE(agrees(backend(), MatMulCase{7, 20'011, 3, Transposed::a}, Inputs::whole_numbers));
}

TEST_P(MatMulOp, HintOfLiveRowsChangesNothing) {
  for (const Transposed form : {Transposed::none, Transposed::a, Transposed::b}) {
    for (const Write write : {Write::assign, Write::add}) {
      for (const int32_t live_rows : {0, 29, 53}) {
        EXPECT_TRUE(agrees(backend(), MatMulCase{53, 53, 17, form, false, write, live_rows}))
            << "form " << static_cast<int>(form) << ", " << live_rows << " rows, adding "
            << (write == Write::add);
      }
    }
  }
}

TEST_P(MatMulOp, PassesOnNan) { EXPECT_TRUE(agrees(backend(), MatMulCase{7, 31, 33}, Inputs::one_nan)); }

TEST_P(SumRowsOp, AnyShape) {
  for (const int32_t width : kWidths) {
    for (const int32_t rows : {0, 1, 77}) {
      EXPECT_TRUE(agrees(backend(), SumRowsCase{rows, width})) << rows << " x " << width;
    }
  }
}

TEST_P(SumRowsOp, SumsManyRowsExactly) {
  EXPECT_TRUE(agrees(backend(), SumRowsCase{20'011, 3}, Inputs::whole_numbers));
}

TEST_P(DropoutOp, AnyShapeAndRate) {
  for (const int32_t width : kWidths) {
    for (const float rate : {0.0F, 0.6F}) {
      for (const int32_t rows : {0, 19}) {
        EXPECT_TRUE(agrees(backend(), DropoutCase{rows, width, rate}))
            << rows << " x " << width << " at " << rate;
      }
    }
  }
}

TEST_P(DropoutOp, AddsAndWorksInPlace) {
  for (const float rate : {0.0F, 0.3F}) {
    EXPECT_TRUE(agrees(backend(), DropoutCase{19, 33, rate, Write::add})) << rate;
    EXPECT_TRUE(agrees(backend(), DropoutCase{19, 33, rate, Write::assign, true})) << rate;
    EXPECT_TRUE(agrees(backend(), DropoutCase{19, 33, rate, Write::add, true})) << rate;
  }
}

// Whole numbers are often zero, which closes a gate.
TEST_P(DropoutOp, GateStopsWhatIsNotPositiveButNotNan) {
  for (const DropoutCase::Gate gate : {DropoutCase::Gate::itself, DropoutCase::Gate::another}) {
    for (const bool in_place : {false, true}) {
      EXPECT_TRUE(
          agrees(backend(), DropoutCase{19, 33, 0, Write::assign, in_place, gate}, Inputs::whole_numbers));
      EXPECT_TRUE(agrees(backend(), DropoutCase{19, 33, 0.3F, Write::add, in_place, gate}));
    }
  }
  EXPECT_TRUE(agrees(backend(), DropoutCase{.rows = 3, .gate = DropoutCase::Gate::itself}, Inputs::one_nan));
}

TEST_P(LabelLossOp, LogisticAndSquaredKinds) {
  for (const LabelLoss::Kind kind : {LabelLoss::Kind::logistic, LabelLoss::Kind::squared}) {
    for (const auto& [rows, classes, size] :
         {std::tuple{0, 3, 3.0F}, {300, 1, 3.0F}, {40, 33, 3.0F}, {40, 5, 1000.0F}}) {
      for (const bool gradient : {true, false}) {
        EXPECT_TRUE(agrees(backend(), LabelLossCase{rows, classes, 70, gradient, size, kind}))
            << "kind " << static_cast<int>(kind) << ", " << rows << " x " << classes << " up to " << size;
      }
    }
    EXPECT_TRUE(agrees(backend(), LabelLossCase{9, 3, 100, true, 3, kind}, Inputs::one_nan));
  }
}

TEST_P(LabelLossOp, AnyShapeWithAndWithoutGradient) {
  for (const auto& [rows, classes] :
       {std::pair{0, 3}, {1, 3}, {9, 1}, {40, 31}, {40, 33}, {9, 150}, {2500, 3}}) {
    for (const bool gradient : {true, false}) {
      EXPECT_TRUE(agrees(backend(), LabelLossCase{.rows = rows, .classes = classes, .gradient = gradient}))
          << rows << " x " << classes << ", gradient " << gradient;
    }
  }
}

TEST_P(LabelLossOp, NoLabels) {
  EXPECT_TRUE(agrees(backend(), LabelLossCase{.rows = 9, .classes = 3, .labelled_percent = 0}));
}

TEST_P(LabelLossOp, LogitsFarApart) {
  for (const float size : {50.0F, 10'000.0F}) {
    EXPECT_TRUE(agrees(backend(), LabelLossCase{.rows = 40, .classes = 5, .logit_size = size})) << size;
  }
}

TEST_P(LabelLossOp, PassesOnNan) {
  EXPECT_TRUE(
      agrees(backend(), LabelLossCase{.rows = 9, .classes = 3, .labelled_percent = 100}, Inputs::one_nan));
}

TEST_P(AdamOp, AnySizeAtAnyStep) {
  for (const int64_t size : {0, 16, 1040}) {
    for (const int32_t steps_done : {0, 1, 9, 5000}) {
      for (const float weight_decay : {0.0F, 0.1F}) {
        EXPECT_TRUE(agrees(backend(), AdamCase{size, steps_done, weight_decay}))
            << size << " after " << steps_done << " steps, decay " << weight_decay;
      }
    }
  }
}

TEST_P(AdamOp, CountsStepsWithinEpochs) {
  for (const int32_t steps_done : {0, 3, 4, 9}) {
    EXPECT_TRUE(agrees(backend(), AdamCase{48, steps_done, 0, 4})) << steps_done;
  }
}

// These gradients have a norm of about 4. Weight decay is added after they are clipped.
TEST_P(AdamOp, ClipsOnlyANormThatIsTooLarge) {
  for (const float most_norm : {0.5F, 100.0F}) {
    EXPECT_TRUE(agrees(backend(), AdamCase{48, 9, 0.1F, 1, most_norm})) << most_norm;
  }
}

TEST_P(AdamOp, SumsTheSquaresOfAnyNumberOfGradients) {
  for (const int64_t size : {0, 16, 1040}) EXPECT_TRUE(agrees(backend(), SumSquaresCase{size})) << size;
  EXPECT_TRUE(agrees(backend(), SumSquaresCase{70'000}, Inputs::whole_numbers));
  EXPECT_TRUE(agrees(backend(), SumSquaresCase{16}, Inputs::one_nan));
}

}  // namespace
}  // namespace metafuse::reference
