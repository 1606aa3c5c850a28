// The operations behind walk embeddings: DrawWalks and SkipGram.
#include "tests/kernels/agreement.h"
#include "tests/reference/link_cases.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(WalksOp);
MF_SUITE_ON_EACH_BACKEND(SkipGramOp);

/// A cycle through three types, with dead ends on the way, and a second cycle within the first type.
std::vector<WalkLeg> two_cycles(bool ends_only) {
  return {{uniform_graph(23, 9, 3, 1), 0, true, 1},
          {uniform_graph(9, 31, 4, 2), 23, !ends_only, 2},
          {uniform_graph(31, 23, 3, 3), 32, !ends_only, 0},
          {uniform_graph(23, 23, 5, 4), 0, true, 3}};
}

TEST_P(WalksOp, FollowsAPathToItsDeadEnd) {
  Trial trial(backend());
  const WalkStep step{.edges = trial.put(from_lists(3, {{2}, {}, {1}})), .first_token = 10};
  const Table expected = token_table({{11}, {10, 12, 11}, {11}}, 4);
  backend().run(DrawWalks{.steps = trial.put(std::vector{step}),
                          .starts = trial.put(std::vector<WalkStart>{{0, 0}, {1, 0}}),
                          .first_walk = 1,
                          .tokens = trial.output<int32_t>("tokens", expected, 0)});
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(WalksOp, AnyLengthWithDeadEndsAndDeletedTypes) {
  for (const int32_t length : {1, 2, 16, 17, 100}) {
    for (const bool ends_only : {false, true}) {
      EXPECT_TRUE(agrees(backend(), WalksCase{two_cycles(ends_only), 100, length}))
          << length << " long, ends only " << ends_only;
    }
  }
}

TEST_P(WalksOp, AnyBatch) {
  for (const int32_t walks : {0, 1, 17, 300}) {
    for (const int64_t first_walk : {int64_t{80}, int64_t{1} << 33}) {
      for (const bool counts_visits : {false, true}) {
        EXPECT_TRUE(agrees(backend(), WalksCase{two_cycles(false), walks, 9, first_walk, counts_visits}))
            << walks << " from " << first_walk << ", counting " << counts_visits;
      }
    }
  }
}

TEST_P(WalksOp, Hub) {
  const HostCsr hub = hub_graph(kHubLeaves);
  EXPECT_TRUE(agrees(backend(), WalksCase{{{hub, 0, true, 1}, {transposed(hub), 4, true, 0}}, 600, 20}));
}

// With zero outputs every likelihood is a half and the inputs stay. Only row 2 is drawn as a negative.
TEST_P(SkipGramOp, OnePairByHand) {
  Trial trial(backend());
  Table inputs(3, 1);
  inputs.cells = {2, 6, 1};
  Table outputs(3, 1);
  outputs.cells = {6 * 0.5, 2 * 0.5, 0.8 * 5 * (2 + 6) * -0.5};  // Ten uses count as eight.
  const SkipGram op{.tokens = trial.put<int32_t>(token_table({{0, 1}}, 3)),
                    .noise = trial.put(std::vector(3, AliasSlot{0, 2})),
                    .rate = 1,
                    .inputs = trial.put(inputs),
                    .outputs = trial.put(Table(3, 1))};
  trial.expect("inputs", op.inputs, inputs, 0);
  trial.expect("outputs", op.outputs, outputs, roundings_for(10));
  backend().run(op);
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(SkipGramOp, AnyWidth) {
  for (const int32_t width : kDotWidths) {
    EXPECT_TRUE(agrees(backend(), SkipGramCase{23, width, 3, 13, 20, false})) << width << " wide";
  }
}

TEST_P(SkipGramOp, AnyBatchOfWalksThatEndEarly) {
  for (const int32_t walks : {0, 1, 9}) {
    for (const int32_t length : {1, 2, 16, 37}) {
      EXPECT_TRUE(agrees(backend(), SkipGramCase{100, 9, walks, length})) << walks << " walks of " << length;
    }
  }
}

TEST_P(SkipGramOp, AnyNumberOfNodes) {
  for (const int32_t nodes : {1, 2, 255, 256, 70'001}) {
    EXPECT_TRUE(agrees(backend(), SkipGramCase{nodes, 3, 8, 12, 10})) << nodes << " nodes";
  }
}

TEST_P(SkipGramOp, MarginsOfTenThousand) {
  EXPECT_TRUE(
      agrees(backend(), SkipGramCase{.nodes = 50, .width = 9, .walks = 5, .length = 12, .pole = 100}));
}

TEST_P(SkipGramOp, Hub) { EXPECT_TRUE(agrees(backend(), SkipGramCase{3000, 3, 100, 100, 50})); }

TEST_P(SkipGramOp, RepeatsExactly) {
  const auto bits = [&] {
    Trial trial(backend());
    SkipGramCase{40, 9, 12, 30, 50}.set_up(trial);
    trial.run();
    trial.run();
    return trial.result_bits();
  };
  const std::vector<uint64_t> first = bits();
  EXPECT_EQ(bits(), first);
}

}  // namespace
}  // namespace metafuse::reference
