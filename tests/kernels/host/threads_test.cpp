// Same inputs, same bytes, however many threads share the work. The shapes are large enough to be shared.
#include "kernels/devices.h"
#include "tests/kernels/agreement.h"
#include "tests/reference/instance_cases.h"
#include "tests/reference/link_cases.h"
#include "tests/reference/relation_cases.h"

namespace metafuse::reference {
namespace {

template <class Case>
testing::AssertionResult same_on_any_threads(const Case& shape) {
  std::vector<uint64_t> first;
  for (const int threads : {1, 2, 3}) {
    const auto cpu = open_cpu(threads);
    Trial trial(*cpu);
    shape.set_up(trial);
    trial.run();
    if (threads == 1) {
      if (!trial.faults().empty()) return testing::AssertionFailure() << trial.faults();
      first = trial.result_bits();
    } else if (trial.result_bits() != first) {
      return testing::AssertionFailure() << threads << " threads differ from one";
    }
  }
  return testing::AssertionSuccess();
}

constexpr Layout kManyPieces{.piece_edges = 100};

HostCsr skewed_graph() { return power_law_graph(2000, 2000, 10); }

TEST(AnyThreadCount, Attention) {
  AttentionCase shape{
      .subgraphs = {{skewed_graph(), true},
                    {.graph = uniform_graph(500, 2000, 9), .write = Write::add, .shares_features = true}},
      .layout = kManyPieces};
  EXPECT_TRUE(same_on_any_threads(shape));
  shape.training = false;
  EXPECT_TRUE(same_on_any_threads(shape));
}

TEST(AnyThreadCount, AttentionOnAHub) {
  for (const auto& [name, graph] : hub_graphs()) {
    EXPECT_TRUE(same_on_any_threads(AttentionCase{.subgraphs = {{graph}}, .width = 2, .heads = 1})) << name;
  }
}

TEST(AnyThreadCount, Instances) {
  EXPECT_TRUE(same_on_any_threads(
      InstanceCase{.ends = power_law_graph(500, 500, 10), .width = 16, .heads = 3, .layout = kManyPieces}));
  EXPECT_TRUE(same_on_any_threads(RotateCase{3000, 34}));
}

TEST(AnyThreadCount, Aggregators) {
  EXPECT_TRUE(same_on_any_threads(AggregateCase{skewed_graph(), 64, kManyPieces}));
  EXPECT_TRUE(same_on_any_threads(MaxPoolCase{skewed_graph(), 64, kManyPieces}));
}

TEST(AnyThreadCount, Products) {
  EXPECT_TRUE(same_on_any_threads(SparseMatMulCase{skewed_graph(), 64, kManyPieces.piece_edges}));
  EXPECT_TRUE(same_on_any_threads(MatMulCase{2000, 40, 64, Transposed::none, true}));
  EXPECT_TRUE(same_on_any_threads(MatMulCase{40, 2000, 64, Transposed::a}));
  EXPECT_TRUE(same_on_any_threads(MatMulCase{2000, 64, 40, Transposed::b}));
  EXPECT_TRUE(same_on_any_threads(SumRowsCase{5000, 64}));
}

TEST(AnyThreadCount, MetapathAttention) {
  EXPECT_TRUE(same_on_any_threads(ScoreViewsCase{3, 1000, 33, 40}));
  EXPECT_TRUE(same_on_any_threads(MixViewsCase{3, 2000, 64}));
}

TEST(AnyThreadCount, DropoutLossAndOptimiser) {
  EXPECT_TRUE(same_on_any_threads(DropoutCase{5000, 64, 0.6F}));
  EXPECT_TRUE(same_on_any_threads(LabelLossCase{20'000, 5}));
  EXPECT_TRUE(same_on_any_threads(AdamCase{160'000, 9, 0.1F}));
  EXPECT_TRUE(same_on_any_threads(SumSquaresCase{160'000}));
}

TEST(AnyThreadCount, Pairs) {
  const HostCsr pairs = scrambled(skewed_graph());
  EXPECT_TRUE(same_on_any_threads(PairLossCase{pairs, 64, kManyPieces}));
  EXPECT_TRUE(same_on_any_threads(PairLossCase{.pairs = pairs, .width = 33, .one_matrix = true}));
  EXPECT_TRUE(same_on_any_threads(NegativesCase{skewed_graph(), 3}));
  EXPECT_TRUE(same_on_any_threads(RankCase{uniform_graph(300, 500, 5), 2, 33}));
}

TEST(AnyThreadCount, Relations) {
  const HostCsr pairs = power_law_graph(20, 4000, 400);
  EXPECT_TRUE(same_on_any_threads(TypedMatMulCase{pairs, 1, 16, 20, kManyPieces}));
  EXPECT_TRUE(same_on_any_threads(TypedMatMulCase{pairs, 20, 3, 3, kManyPieces}));
  EXPECT_TRUE(same_on_any_threads(GatherCase{500, 5000, 64}));
  EXPECT_TRUE(same_on_any_threads(PlanCase{skewed_triples(20'000, 2000, 40, 3000), 2000, 40, 3000}));
  EXPECT_TRUE(same_on_any_threads(SampleCase{{0, 9000, 20'000}, 40, 30'000, 10'000, 5000, 3}));
  EXPECT_TRUE(same_on_any_threads(TripleLossCase{skewed_triples(3000, 900, 20, 900), 900, 20, 70, 4, 50}));
}

TEST(AnyThreadCount, WalksAndSkipGram) {
  EXPECT_TRUE(same_on_any_threads(WalksCase{{{uniform_graph(2000, 2000, 10)}}, 1000, 40}));
  EXPECT_TRUE(same_on_any_threads(SkipGramCase{2000, 64, 100, 40}));
  EXPECT_TRUE(same_on_any_threads(SkipGramCase{2000, 33, 100, 40, 50}));
}

TEST(AnyThreadCount, SubgraphBuilding) {
  const HostCsr graph = uniform_graph(2000, 900, 2);
  EXPECT_TRUE(same_on_any_threads(ReachCase{{graph, transposed(graph)}}));
  EXPECT_TRUE(
      same_on_any_threads(ReachCase{.hops = {graph, transposed(graph)}, .cap = 3, .keep_start = true}));
  EXPECT_TRUE(same_on_any_threads(TransposeCase{uniform_graph(5000, 3000, 20)}));
  EXPECT_TRUE(same_on_any_threads(ScanCase{200'000}));
}

}  // namespace
}  // namespace metafuse::reference
