// The operations that build a subgraph: reach, scan and transpose.
#include "tests/kernels/agreement.h"

namespace metafuse::reference {
namespace {

MF_SUITE_ON_EACH_BACKEND(ReachOp);
MF_SUITE_ON_EACH_BACKEND(ScanOp);
MF_SUITE_ON_EACH_BACKEND(TransposeOp);

/// Through node types of different sizes, with dead ends on the way.
std::vector<HostCsr> chain_of(int32_t hop_count) {
  constexpr std::array kSizes{23, 70, 9, 131, 33, 64, 97};
  std::vector<HostCsr> hops(hop_count);
  for (int32_t hop = 0; hop < hop_count; ++hop)
    hops[hop] = uniform_graph(kSizes[hop], kSizes[hop + 1], 2, hop);
  return hops;
}

std::vector<HostCsr> there_and_back(const HostCsr& graph) { return {graph, transposed(graph)}; }

TEST_P(ReachOp, OneToSixHops) {
  for (int32_t hops = 1; hops <= 6; ++hops) {
    EXPECT_TRUE(agrees(backend(), ReachCase{chain_of(hops)})) << hops << " hops";
  }
}

TEST_P(ReachOp, AnyGraphThereAndBack) {
  for (const auto& [name, graph] : small_graphs()) {
    for (const int32_t cap : {0, 3}) {
      EXPECT_TRUE(agrees(backend(), ReachCase{.hops = there_and_back(graph), .cap = cap, .keep_start = true}))
          << name << ", cap " << cap;
    }
  }
}

TEST_P(ReachOp, RowsOfEveryLengthMeet) {
  const HostCsr graph = power_law_graph(300, 200, 5);
  EXPECT_TRUE(agrees(backend(), ReachCase{there_and_back(graph)}));
  EXPECT_TRUE(agrees(backend(), ReachCase{{graph, transposed(graph), graph}, 0, 270}));
}

TEST_P(ReachOp, RangeOfRows) {
  for (const auto& [skip_first, skip_last] : {std::pair{5, 0}, {0, 7}, {11, 11}, {23, 0}}) {
    for (const int32_t cap : {0, 2}) {
      EXPECT_TRUE(agrees(backend(), ReachCase{chain_of(3), skip_first, skip_last, cap}))
          << "from row " << skip_first << ", cap " << cap;
    }
  }
}

// A set of this many nodes does not fit a block's shared memory as a bitmap, in the middle or at the end.
TEST_P(ReachOp, ManyColumns) {
  constexpr int32_t kMany = 400'003;
  HostCsr wide = uniform_graph(6, kMany, 40);
  wide.add_row({0, kMany - 1});
  EXPECT_TRUE(agrees(backend(), ReachCase{{uniform_graph(5, 7, 4), wide}}));
  EXPECT_TRUE(agrees(backend(), ReachCase{{wide, uniform_graph(kMany, 300, 1)}}));
}

TEST_P(ReachOp, SamplesAsTheHostDoes) {
  for (const int32_t cap : {1, 4, 1000}) {
    for (const int32_t hops : {1, 2, 6}) {
      EXPECT_TRUE(agrees(backend(), ReachCase{.hops = chain_of(hops), .cap = cap}))
          << hops << " hops, cap " << cap;
    }
    for (const bool keep_start : {false, true}) {
      const ReachCase shape{
          .hops = there_and_back(near_dense_graph(150, 6, 0.5)), .cap = cap, .keep_start = keep_start};
      EXPECT_TRUE(agrees(backend(), shape)) << "past the beam, cap " << cap << ", keeping " << keep_start;
    }
  }
}

TEST_P(ReachOp, Hub) {
  const auto hops = there_and_back(transposed(hub_graph(kHubLeaves)));
  EXPECT_TRUE(agrees(backend(), ReachCase{.hops = hops, .skip_first = kHubLeaves - 2}));
  EXPECT_TRUE(agrees(backend(),
                     ReachCase{.hops = hops, .skip_first = kHubLeaves - 300, .cap = 10, .keep_start = true}));
}

TEST_P(ScanOp, AnySize) {
  for (const int64_t size : {0, 1, 2, 33, 70'001}) EXPECT_TRUE(agrees(backend(), ScanCase{size})) << size;
}

TEST_P(ScanOp, SumsPastThirtyTwoBits) { EXPECT_TRUE(agrees(backend(), ScanCase{100, INT32_MAX})); }

TEST_P(TransposeOp, AnyGraph) {
  for (const auto& [name, graph] : small_graphs())
    EXPECT_TRUE(agrees(backend(), TransposeCase{graph})) << name;
  for (const int32_t columns : {1, 256, 257, 70'001}) {
    EXPECT_TRUE(agrees(backend(), TransposeCase{uniform_graph(90, columns, 9)})) << columns << " columns";
  }
}

TEST_P(TransposeOp, UnsortedListsWithRepeats) {
  for (const auto& [name, graph] : small_graphs())
    EXPECT_TRUE(agrees(backend(), TransposeCase{scrambled(graph)})) << name;
}

TEST_P(TransposeOp, Hub) {
  for (const auto& [name, graph] : hub_graphs()) EXPECT_TRUE(agrees(backend(), TransposeCase{graph})) << name;
}

}  // namespace
}  // namespace metafuse::reference
