// The operations on pairs: PairLoss, DrawNegatives and RankAnswers.
#include <numbers>

#include "kernels/pair_loss.h"
#include "kernels/transpose.h"
#include "tests/kernels/agreement.h"
#include "tests/reference/dense.h"
#include "tests/reference/link_cases.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(PairLossOp);
MF_SUITE_ON_EACH_BACKEND(NegativesOp);
MF_SUITE_ON_EACH_BACKEND(RankOp);

TEST_P(PairLossOp, OrthogonalPairCostsLogTwo) {
  Trial trial(backend());
  Table left(1, 2);
  left.cells = {4, 0};
  Table right(1, 2);
  right.cells = {0, 6};
  const Table half_back(1, 1, -0.5);
  backend().run(PairLoss{.pairs = trial.put_plan(from_lists(1, {{0}}), 0),
                         .left = trial.put(left),
                         .right = trial.put(right),
                         .loss = trial.output("loss", Table(1, 1, std::numbers::ln2), 2).data,
                         .d_left = trial.output("d_left", product(half_back, right), 2),
                         .d_right = trial.output("d_right", product(half_back, left), 2)});
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(PairLossOp, AnyGraphInAnyLayoutUnsortedWithRepeats) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(agrees(backend(), PairLossCase{scrambled(graph), 17, layout})) << name << ", " << layout;
    }
  }
}

TEST_P(PairLossOp, AnyWidthWithEitherSign) {
  for (const int32_t width : kDotWidths) {
    for (const float sign : {1.0F, -1.0F}) {
      EXPECT_TRUE(agrees(backend(), PairLossCase{power_law_graph(17, 23, 4), width, {4}, sign}))
          << width << " wide, sign " << sign;
    }
  }
}

TEST_P(PairLossOp, AnyDestination) {
  for (const Write write : {Write::assign, Write::add}) {
    for (const int options : {0, 1, 2, 3}) {
      for (const int32_t degree : {0, 4}) {
        const PairLossCase shape{.pairs = scrambled(power_law_graph(41, 41, degree)),
                                 .width = 33,
                                 .layout = {4},
                                 .write = write,
                                 .gradient = options % 2 == 1,
                                 .one_matrix = options / 2 == 1};
        EXPECT_TRUE(agrees(backend(), shape))
            << "adding " << (write == Write::add) << ", options " << options << ", degree " << degree;
      }
    }
  }
}

TEST_P(PairLossOp, MarginsOfTenThousand) {
  for (const float sign : {1.0F, -1.0F}) {
    const PairLossCase shape{.pairs = uniform_graph(19, 27, 3), .width = 9, .sign = sign, .pole = 100};
    EXPECT_TRUE(agrees(backend(), shape)) << "sign " << sign;
  }
}

// The CPU sweeps such rows a window of columns at a time, as if they were sorted.
TEST_P(PairLossOp, ManyUnsortedPairsInEachRow) {
  EXPECT_TRUE(agrees(backend(), PairLossCase{scrambled(near_dense_graph(5, 2000, 0.3)), 3}));
}

TEST_P(PairLossOp, Hub) {
  for (const auto& [name, graph] : hub_graphs())
    EXPECT_TRUE(agrees(backend(), PairLossCase{graph, 3})) << name;
}

TEST_P(PairLossOp, PassesOnNan) {
  EXPECT_TRUE(agrees(backend(), PairLossCase{near_dense_graph(9, 9, 0.7), 33, {3}}, Inputs::one_nan));
}

TEST_P(NegativesOp, AnyGraph) {
  for (const auto& [name, graph] : small_graphs())
    EXPECT_TRUE(agrees(backend(), NegativesCase{graph, 3})) << name;
}

TEST_P(NegativesOp, FullAndNearlyFullRows) {
  const HostCsr known =
      from_lists(4, {{0, 1, 2, 3}, {1, 2, 3}, {0, 1, 3}, {0, 1, 2, 3}, {0, 1, 2}, {0, 1, 2, 3}});
  EXPECT_TRUE(agrees(backend(), NegativesCase{known, 5}));
}

TEST_P(NegativesOp, Hub) { EXPECT_TRUE(agrees(backend(), NegativesCase{near_dense_graph(3, 3000, 0.9)})); }

TEST_P(NegativesOp, UniformOverTheUnlistedColumns) {
  constexpr int32_t kColumns = 12;
  constexpr int64_t kDraws = 8000;
  const HostCsr known = from_lists(kColumns, {{0, 1, 5, 11}, {}});
  Trial trial(backend());
  const Buffer<int32_t> drawn(backend(), 2 * kDraws);
  backend().run(DrawNegatives{trial.put(known),
                              trial.put(std::vector<int64_t>{0, kDraws, 2 * kDraws}).data,
                              drawn,
                              {7},
                              trial.step()});
  const std::vector<int32_t> columns = download(backend(), drawn.view());
  for (int32_t row = 0; row < known.rows(); ++row) {
    for (int32_t column = 0; column < kColumns; ++column) {
      const bool listed = std::ranges::binary_search(known.row(row), column);
      const double mean = listed ? 0 : kDraws / static_cast<double>(kColumns - known.row(row).size());
      const auto count = std::ranges::count(std::span(columns).subspan(row * kDraws, kDraws), column);
      EXPECT_NEAR(count, mean, 5 * std::sqrt(mean)) << "row " << row << ", column " << column;
    }
  }
}

TEST_P(NegativesOp, EachReplayDrawsAndTransposesAfresh) {
  const HostCsr known = power_law_graph(20, 300, 3);
  const std::vector slots(known.rows(), 7);
  const HostCsr first = negatives(known, slots, {7}, 0);
  Trial trial(backend());
  const Buffer<int32_t> step(backend(), 1);
  const DrawNegatives draw{
      trial.put(known), trial.put(first.offsets).data, trial.put(first.neighbours), {7}, step.data()};
  const Transpose transpose{draw.slots(), trial.put(transposed(first).offsets), trial.put(first.neighbours)};
  const auto epoch = backend().record([&] {
    backend().run(draw);
    backend().run(transpose);
  });
  for (int32_t epochs_done = 1; epochs_done <= 3; ++epochs_done) {
    backend().upload(step.data(), &epochs_done, sizeof epochs_done);
    epoch();
    const HostCsr expected = negatives(known, slots, {7}, epochs_done);
    EXPECT_NE(expected.neighbours, first.neighbours);
    EXPECT_EQ(download(backend(), draw.drawn), expected.neighbours);
    EXPECT_EQ(download(backend(), transpose.offsets), transposed(expected).offsets);
    EXPECT_EQ(download(backend(), transpose.neighbours), transposed(expected).neighbours);
  }
}

TEST_P(RankOp, FilterSparesTheAnswerItself) {
  Trial trial(backend());
  Table candidates(5, 1);
  candidates.cells = {3, 2, 2, 2, 4};
  const View<Standing> standings = trial.put(std::vector<Standing>(2, {9, 9}));
  backend().run(RankAnswers{.queries = trial.put(Table(1, 1, 1)),
                            .candidates = trial.put(candidates),
                            .answers = trial.put(from_lists(5, {{1}})),
                            .excluded = trial.put(from_lists(5, {{0, 1, 2}})),
                            .raw = standings.slice(0, 1),
                            .filtered = standings.slice(1, 1)});
  const auto found = download(backend(), standings);
  EXPECT_EQ((std::array{found[0].above, found[0].tied, found[1].above, found[1].tied}),
            (std::array{2, 2, 1, 1}));
}

// Whole numbers tie often, with each other and with the zeros of the padding.
TEST_P(RankOp, AnyGraphWithTies) {
  for (const auto& [name, graph] : small_graphs()) {
    const RankCase shape{.listed = graph, .answer_every = 3, .width = 2, .layout = {.spare_edges = 17}};
    EXPECT_TRUE(agrees(backend(), shape, Inputs::whole_numbers)) << name;
  }
}

TEST_P(RankOp, AnyNumbersOfQueriesAndCandidates) {
  for (const auto& [queries, candidates] : {std::pair{1, 1}, {7, 31}, {128, 128}, {131, 260}}) {
    EXPECT_TRUE(
        agrees(backend(), RankCase{uniform_graph(queries, candidates, 2), 2, 3}, Inputs::whole_numbers))
        << queries << " x " << candidates;
  }
}

TEST_P(RankOp, EqualRowsTieExactlyAtAnyWidth) {
  for (const int32_t width : {1, 31, 33, 64, 150}) {
    EXPECT_TRUE(agrees(backend(), RankCase{uniform_graph(9, 131, 4), 2, width, 7})) << width;
  }
}

TEST_P(RankOp, Hub) {
  EXPECT_TRUE(agrees(backend(), RankCase{hub_graph(200), 1, 2}, Inputs::whole_numbers)) << "of answers";
  EXPECT_TRUE(agrees(backend(), RankCase{hub_graph(2100), 401, 2})) << "of excluded candidates";
}

}  // namespace
}  // namespace metafuse::reference
