// The operations of R-GCN and DistMult: GatherRows, TypedMatMul, PlanMessages, SampleTriples and TripleLoss.
#include <numbers>

#include "kernels/triple_loss.h"
#include "kernels/typed_matmul.h"
#include "tests/kernels/agreement.h"
#include "tests/reference/relation_cases.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(GatherOp);
MF_SUITE_ON_EACH_BACKEND(TypedMatMulOp);
MF_SUITE_ON_EACH_BACKEND(PlanOp);
MF_SUITE_ON_EACH_BACKEND(SampleOp);
MF_SUITE_ON_EACH_BACKEND(TripleLossOp);

Table table_of_rows(int64_t rows, const std::vector<Real>& cells) {
  Table table(rows, std::ssize(cells) / rows);
  table.cells = cells;
  return table;
}

TEST_P(GatherOp, AnyShapeWithRepeatedAndMissingRows) {
  for (const int32_t width : kWidths) {
    for (const auto& [from, rows] : {std::pair{5, 0}, {0, 3}, {7, 40}}) {
      EXPECT_TRUE(agrees(backend(), GatherCase{from, rows, width}))
          << rows << " of " << from << " x " << width;
    }
  }
}

TEST_P(TypedMatMulOp, BlocksAreInterleaved) {
  Trial trial(backend());
  backend().run(TypedMatMul{.pairs = trial.put(from_lists(2, {{}, {1}})),
                            .x = trial.put(table_of_rows(2, {9, 9, 9, 9, 1, 10, 100, 1000})),
                            .weights = trial.put(table_of_rows(4, {9, 9, 9, 9, 1, 2, 3, 4})),
                            .blocks = 2,
                            .out = trial.output("out", table_of_rows(1, {301, 4020}), 0)});
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(TypedMatMulOp, AnyRelationsInAnyLayout) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const Layout layout : kLayouts) {
      for (const int32_t blocks : {1, 3}) {
        EXPECT_TRUE(agrees(backend(), TypedMatMulCase{graph, blocks, 3, 2, layout}))
            << name << ", " << layout << ", " << blocks << " blocks";
      }
    }
  }
}

// An output one block deep is how bases are mixed.
TEST_P(TypedMatMulOp, AnyBlocksOfAnyDepths) {
  const HostCsr pairs =
      from_lists(19, {{3}, {}, {0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 18}, {}});
  for (const int32_t blocks : {1, 2, 3, 12, 16, 100}) {
    for (const auto& [in_depth, out_depth] : {std::pair{1, 1}, {5, 5}, {9, 1}, {2, 9}}) {
      EXPECT_TRUE(agrees(backend(), TypedMatMulCase{pairs, blocks, in_depth, out_depth, {4, 3}}))
          << blocks << " blocks of " << in_depth << " x " << out_depth;
    }
  }
}

TEST_P(TypedMatMulOp, FullWeightsOfAnyWidths) {
  for (const auto& [in, out] : {std::pair{16, 16}, {16, 4}, {31, 33}, {64, 1}, {1, 150}, {150, 64}}) {
    EXPECT_TRUE(agrees(backend(), TypedMatMulCase{uniform_graph(3, 23, 9), 1, in, out}))
        << in << " x " << out;
  }
}

TEST_P(TypedMatMulOp, AddsOrSkipsTheInputsGradient) {
  for (const int32_t blocks : {1, 4}) {
    TypedMatMulCase shape{
        .pairs = power_law_graph(9, 23, 4), .blocks = blocks, .in_depth = 5, .out_depth = 3};
    shape.write = Write::add;
    EXPECT_TRUE(agrees(backend(), shape)) << blocks;
    shape.gradients = TypedMatMulCase::Gradients::weights;
    EXPECT_TRUE(agrees(backend(), shape)) << blocks;
  }
}

TEST_P(TypedMatMulOp, Hubs) {
  for (const int32_t blocks : {1, 2}) {
    EXPECT_TRUE(agrees(backend(), TypedMatMulCase{hub_graph(9000), blocks, 2, 1}, Inputs::whole_numbers))
        << "one relation has nearly all pairs";
    EXPECT_TRUE(
        agrees(backend(), TypedMatMulCase{transposed(hub_graph(700)), blocks, 2, 1}, Inputs::whole_numbers))
        << "one source has every relation";
  }
}

TEST_P(TypedMatMulOp, PassesOnNan) {
  for (const int32_t blocks : {1, 4}) {
    EXPECT_TRUE(agrees(backend(), TypedMatMulCase{near_dense_graph(3, 9, 1), blocks, 3, 2}, Inputs::one_nan));
  }
}

TEST_P(PlanOp, AnyEdgesWithAnyNormaliser) {
  for (const Normaliser normaliser : {Normaliser::relation, Normaliser::degree, Normaliser::none}) {
    for (const int32_t count : {0, 1, 9, 300}) {
      EXPECT_TRUE(agrees(backend(), PlanCase{skewed_triples(count, 23, 7, 31), 23, 7, 31, normaliser}))
          << count << " edges, normaliser " << static_cast<int>(normaliser);
    }
  }
}

TEST_P(PlanOp, AnyNumbersOfNodesAndRelations) {
  for (const auto& [sources, relations, targets] :
       {std::tuple{1, 1, 1}, {1, 300, 2}, {256, 1, 256}, {700, 2, 1}, {2, 4, 70'000}}) {
    const PlanCase shape{skewed_triples(200, sources, relations, targets), sources, relations, targets};
    EXPECT_TRUE(agrees(backend(), shape)) << sources << ", " << relations << ", " << targets;
  }
}

TEST_P(PlanOp, EveryEdgeIsItsOwnPair) {
  EXPECT_TRUE(agrees(backend(), PlanCase{{{2, 1, 0}, {0, 1, 0}, {2, 0, 0}}, 3, 2, 1}));
}

TEST_P(SampleOp, AnyShareOfTheTriples) {
  for (const auto& [triples, drawn] : {std::pair{1, 1}, {16, 16}, {17, 17}, {300, 7}, {1100, 290}}) {
    for (const int32_t as_edges : {0, drawn / 2, drawn}) {
      EXPECT_TRUE(agrees(backend(), SampleCase{{0, 270}, 3, triples, drawn, as_edges, as_edges % 4}))
          << drawn << " of " << triples << ", " << as_edges << " as edges";
    }
  }
}

TEST_P(SampleOp, CorruptsWithTheStepsEntitiesOfTheSameType) {
  const SampleCase shape{{0, 40, 41, 300}, 5, 200, 30, 15, 10};
  Trial trial(backend());
  const SampleTriples op = shape.set_up(trial);
  trial.run();
  ASSERT_EQ(trial.faults(), "");
  const auto entities = download(backend(), op.entities);
  const auto sample = download(backend(), op.sample);
  const auto type_of = [&](int32_t number) {
    return std::ranges::upper_bound(shape.type_starts, entities.at(number));
  };
  for (int32_t index = 0; const int32_t other : download(backend(), op.corruptions)) {
    const Triple triple = sample[index++ / shape.corruptions_each];
    EXPECT_EQ(type_of(other < 0 ? ~other : other), type_of(other < 0 ? triple.head : triple.tail));
  }
}

TEST_P(TripleLossOp, ScoresAreSumsOfThreeFactors) {
  Trial trial(backend());
  // Every score is 2 · 3 · 2 − 1 · 12 · 1, and the last entity is not in use.
  const auto loss = [](double value) { return Table(1, 1, value); };
  backend().run(TripleLoss{.triples = trial.put(std::vector<Triple>{{0, 0, 1}}),
                           .corruptions = trial.put(std::vector{~0, 0}),
                           .entities = trial.put(table_of_rows(3, {2, 1, 2, 1, 0, 0})),
                           .relations = trial.put(table_of_rows(1, {3, -12})),
                           .entity_count = trial.put(std::vector{2}).data,
                           .penalty = 0.5F,
                           .loss = trial.output("loss", loss(std::numbers::ln2 + (2.5 + 76.5) / 2), 4).data,
                           .d_entities = trial.put(Table(3, 2)),
                           .d_relations = trial.put(Table(1, 2))});
  EXPECT_EQ(trial.faults(), "");
}

TEST_P(TripleLossOp, AnyWidth) {
  for (const int32_t width : {1, 31, 33, 64, 130, 500, 530}) {
    EXPECT_TRUE(agrees(backend(), TripleLossCase{skewed_triples(9, 11, 3, 11), 11, 3, width, 3})) << width;
  }
}

TEST_P(TripleLossOp, AnyNumberOfCorruptionsWithUnusedRows) {
  for (const int32_t each : {0, 1, 10, 70}) {
    for (const int32_t count : {1, 19}) {
      const TripleLossCase shape{
          skewed_triples(count, 23, 30, 23), 23, 30, 20, each, 5, each == 1 ? 0 : 0.25F};
      EXPECT_TRUE(agrees(backend(), shape)) << count << " triples with " << each;
    }
  }
}

TEST_P(TripleLossOp, HubsAndLoops) {
  EXPECT_TRUE(agrees(backend(), TripleLossCase{skewed_triples(600, 3, 2, 3), 3, 2, 5, 2}));
}

TEST_P(TripleLossOp, ScoresFarFromZero) {
  for (const float size : {5.0F, 100.0F}) {
    EXPECT_TRUE(agrees(backend(), TripleLossCase{skewed_triples(19, 9, 3, 9), 9, 3, 4, 3, 0, 0, size}))
        << size;
  }
}

TEST_P(TripleLossOp, PassesOnNan) {
  EXPECT_TRUE(agrees(backend(), TripleLossCase{{{0, 0, 1}, {2, 1, 0}}, 3, 2, 5, 1}, Inputs::one_nan));
}

}  // namespace
}  // namespace metafuse::reference
