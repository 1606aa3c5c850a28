// The dropout masks, the samplers and skip-gram's draws, which every back end shares. The seeds are
// fixed, and a bound of five standard deviations is one that true randomness misses once in two million.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "kernels/math/dropout_mask.h"
#include "kernels/sample_triples.h"
#include "kernels/skip_gram.h"
#include "tests/reference/sparse.h"

namespace metafuse::reference {
namespace {

constexpr double kDeviations = 5;

struct Element {
  uint64_t seed = 0;
  uint32_t stream = 0;
  int32_t step = 0, row = 0, column = 0, head = 0;
  Purpose purpose = Purpose::edge_dropout;

  DropoutMask mask(float rate) const { return DropoutSource{rate, {seed, stream}, &step}.mask(purpose); }

  bool kept(const DropoutMask& by) const {
    const uint32_t head_word = purpose == Purpose::edge_dropout ? by.head_word(head) : 1;
    return by.keeps(by.row_word(row) * by.column_word(column) * head_word);
  }
};

using Move = void (*)(Element&);

/// Takes an element to the corners of a box whose sides are `moves`, over many elements, and counts each
/// pattern of kept corners. If the corners are independent, a pattern's chance is a product of the rates.
void expect_independent(const std::vector<Move>& moves, Purpose purpose = Purpose::edge_dropout) {
  constexpr int kBoxes = 40'000;
  const size_t corners = size_t{1} << moves.size();
  for (const float rate : {0.1F, 0.5F, 0.6F}) {
    std::mt19937 random(1);
    std::vector<int> patterns(size_t{1} << corners);
    for (int box = 0; box < kBoxes; ++box) {
      const auto row = static_cast<int32_t>(random() % 1000);
      const Element origin{.seed = random() % 100,
                           .stream = static_cast<uint32_t>(random() % 8),
                           .step = box,
                           .row = row,
                           .column = row + 1 + box % 3,
                           .head = box % 8,
                           .purpose = purpose};
      size_t pattern = 0;
      for (size_t corner = 0; corner < corners; ++corner) {
        Element element = origin;
        for (size_t side = 0; side < moves.size(); ++side) {
          if ((corner >> side & 1U) != 0) moves[side](element);
        }
        pattern = 2 * pattern + (element.kept(element.mask(rate)) ? 1 : 0);
      }
      ++patterns[pattern];
    }
    for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
      const int kept = std::popcount(pattern);
      const double chance = std::pow(1 - rate, kept) * std::pow(rate, static_cast<int>(corners) - kept);
      EXPECT_NEAR(patterns[pattern], kBoxes * chance, kDeviations * std::sqrt(kBoxes * chance * (1 - chance)))
          << "rate " << rate << ", pattern " << pattern;
    }
  }
}

void next_row(Element& element) { ++element.row; }
void next_column(Element& element) { ++element.column; }
void next_head(Element& element) { ++element.head; }

TEST(DropoutMasks, RowsAreIndependent) { expect_independent({next_row}); }
TEST(DropoutMasks, ColumnsAreIndependent) { expect_independent({next_column}); }
TEST(DropoutMasks, HeadsAreIndependent) { expect_independent({next_head}); }

TEST(DropoutMasks, StepsStreamsSeedsAndPurposesAreIndependent) {
  expect_independent({[](Element& element) { ++element.step; }});
  expect_independent({[](Element& element) { ++element.stream; }});
  expect_independent({[](Element& element) { ++element.seed; }});
  expect_independent({[](Element& element) { element.seed += uint64_t{1} << 32U; }});
  expect_independent({[](Element& element) { element.purpose = Purpose::feature_dropout; }});
}

TEST(DropoutMasks, AnEdgeIsIndependentOfItsReverse) {
  expect_independent({[](Element& element) { std::swap(element.row, element.column); }});
}

// Three corners' products determine the fourth's, so this is where a product of words would show.
TEST(DropoutMasks, CornersOfARectangleAreIndependent) {
  expect_independent({next_row, next_column});
  expect_independent({next_row, next_column}, Purpose::feature_dropout);
  expect_independent({next_row, next_head});
  expect_independent({next_column, next_head});
}

TEST(DropoutMasks, OneMaskKeepsItsShareOfEveryRowAndColumn) {
  constexpr int32_t kSide = 1000;
  for (const float rate : {0.1F, 0.6F, 0.9F}) {
    const DropoutMask mask = Element{}.mask(rate);
    EXPECT_FLOAT_EQ(mask.scale * (1 - rate), 1);
    std::vector<int> kept(size_t{2} * kSide);
    int total = 0;
    for (int32_t row = 0; row < kSide; ++row) {
      for (int32_t column = 0; column < kSide; ++column) {
        if (!Element{.row = row, .column = column}.kept(mask)) continue;
        ++kept[row];
        ++kept[kSide + column];
        ++total;
      }
    }
    const double mean = kSide * (1.0 - rate);
    const double deviation = std::sqrt(mean * rate);
    EXPECT_NEAR(total, kSide * mean, kDeviations * deviation * std::sqrt(kSide)) << rate;
    EXPECT_NEAR(std::ranges::min(kept), mean, kDeviations * deviation) << rate;
    EXPECT_NEAR(std::ranges::max(kept), mean, kDeviations * deviation) << rate;
  }
}

TEST(DropoutMasks, RateZeroKeepsTheLowestProduct) {
  const DropoutMask mask = DropoutSource{}.mask(Purpose::edge_dropout);
  EXPECT_TRUE(mask.keeps(0x8000'0001));
  EXPECT_EQ(mask.scale, 1);
}

HostCsr sample_all(const std::vector<HostCsr>& hops, int32_t cap, bool keep_start = false,
                   RandomSource random = {}) {
  return sampled_reach(hops,
                       {.rows = hops[0].rows(), .cap = cap, .keep_start = keep_start, .random = random});
}

/// Every node reaches every node, through one hub.
std::vector<HostCsr> through_a_hub(int32_t leaves) {
  const HostCsr to_hub = from_lists(1, std::vector<std::vector<int32_t>>(leaves, {0}));
  return {to_hub, transposed(to_hub)};
}

TEST(ReachSamples, AreAscendingSubsetsThatHoldTheStart) {
  const HostCsr graph = power_law_graph(300, 40, 3);
  const std::vector hops{graph, transposed(graph), graph, transposed(graph)};
  const HostCsr whole = reach(hops, 0, graph.rows());
  for (const int32_t cap : {1, 5, 40}) {
    const HostCsr sampled = sample_all(hops, cap, true);
    for (int32_t start = 0; start < graph.rows(); ++start) {
      const auto sample = sampled.row(start);
      SCOPED_TRACE(testing::Message() << "cap " << cap << ", start " << start);
      ASSERT_LE(std::ssize(sample), cap);
      ASSERT_EQ(std::ranges::adjacent_find(sample, std::greater_equal()), sample.end());
      ASSERT_TRUE(std::ranges::includes(whole.row(start), sample));
      ASSERT_EQ(std::ranges::binary_search(sample, start), !whole.row(start).empty());
    }
  }
}

TEST(ReachSamples, AreCompleteWhereTheSetIsSmall) {
  const HostCsr graph = uniform_graph(200, 150, 2);
  const std::vector hops{graph, transposed(graph)};
  const HostCsr whole = reach(hops, 0, graph.rows());
  const HostCsr sampled = sample_all(hops, static_cast<int32_t>(whole.largest_degree()));
  EXPECT_EQ(sampled.offsets, whole.offsets);
  EXPECT_EQ(sampled.neighbours, whole.neighbours);
}

TEST(ReachSamples, RepeatAndDifferBetweenSeedsStreamsAndRows) {
  const auto hops = through_a_hub(500);
  const HostCsr sampled = sample_all(hops, 10);
  ASSERT_EQ(sampled.edge_count(), 5000);
  EXPECT_EQ(sampled.neighbours, sample_all(hops, 10).neighbours);
  const HostCsr other_seed = sample_all(hops, 10, false, {.seed = 1});
  const HostCsr other_stream = sample_all(hops, 10, false, {.stream = 1});
  for (int32_t row = 1; row < sampled.rows(); ++row) {
    EXPECT_FALSE(std::ranges::equal(sampled.row(row), sampled.row(row - 1)));
    EXPECT_FALSE(std::ranges::equal(sampled.row(row), other_seed.row(row)));
    EXPECT_FALSE(std::ranges::equal(sampled.row(row), other_stream.row(row)));
  }
}

// The hubs fit the beam, just overflow it, and dwarf it.
TEST(ReachSamples, GiveEveryLeafOfAHubTheSameChance) {
  constexpr int32_t kCap = 5;
  constexpr int32_t kDraws = 40'000;
  for (const int32_t leaves : {20, 50, 63, 1000}) {
    const HostCsr starts = through_a_hub(kDraws)[0];
    std::vector<int> picks(leaves);
    for (const int32_t leaf : sample_all({starts, through_a_hub(leaves)[1]}, kCap).neighbours) ++picks[leaf];
    const double chance = 1.0 * kCap / leaves;
    const double deviation = std::sqrt(kDraws * chance * (1 - chance));
    EXPECT_NEAR(std::ranges::min(picks), kDraws * chance, kDeviations * deviation) << leaves << " leaves";
    EXPECT_NEAR(std::ranges::max(picks), kDraws * chance, kDeviations * deviation) << leaves << " leaves";
  }
}

TEST(SkipGramDraws, ReachIsUniformAndNegativesFollowTheTableIndependently) {
  constexpr int32_t kTokens = 100'000;
  const std::array<AliasSlot, 3> noise{{{1U << 30U, 1}, {0, 1}, {3U << 30U, 1}}};
  const std::array chances{1 / 12.0, 8 / 12.0, 3 / 12.0};
  const SkipGram op{.noise = {noise.data(), 3}};
  int counts[SkipGram::kWindow][3][3] = {};
  for (int32_t token = 0; token < kTokens; ++token) {
    const uint32_t key = op.walk_key(token / 100);
    const int32_t at = token % 100;
    const int32_t draw = token % (SkipGram::kNegatives - 1);
    ++counts[SkipGram::reach(key, at) - 1][op.negative(key, at, draw)][op.negative(key, at, draw + 1)];
  }
  for (const auto& of_reach : counts) {
    for (int first = 0; first < 3; ++first) {
      for (int second = 0; second < 3; ++second) {
        const double mean = kTokens * chances[first] * chances[second] / SkipGram::kWindow;
        EXPECT_NEAR(of_reach[first][second], mean, kDeviations * std::sqrt(mean)) << first << ", " << second;
      }
    }
  }
}

TEST(TripleSamples, NeverRepeatATriple) {
  for (const int32_t count : {1, 2, 15, 16, 17, 1000, 4097}) {
    const int32_t step = count;
    const SampleTriples op{.triples = {nullptr, count}, .step = &step};
    std::vector<int> picks(count);
    for (int32_t index = 0; index < count; ++index) ++picks.at(op.drawn(op.keys(), index));
    EXPECT_EQ(picks, std::vector(count, 1)) << count;
  }
}

void expect_even(const std::vector<int>& counts) {
  const double mean = std::reduce(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
  EXPECT_NEAR(std::ranges::min(counts), mean, kDeviations * std::sqrt(mean));
  EXPECT_NEAR(std::ranges::max(counts), mean, kDeviations * std::sqrt(mean));
}

// Neighbours in a file are often related, so their being drawn together must be no likelier than others'.
TEST(TripleSamples, GiveEveryTripleAndEveryGapTheSameChance) {
  for (const int32_t count : {5, 64, 1000}) {
    SCOPED_TRACE(count);
    std::vector<int> picks(count);
    std::vector<int> gaps(count - 1);
    for (int32_t step = 0; step < 50'000; ++step) {
      const SampleTriples op{.triples = {nullptr, count}, .step = &step};
      const int32_t first = op.drawn(op.keys(), 0);
      ++picks[first];
      ++gaps[(op.drawn(op.keys(), 1) - first + count) % count - 1];
    }
    expect_even(picks);
    expect_even(gaps);
  }
}

TEST(TripleSamples, CorruptEitherEndWithAnyEntityIndependently) {
  constexpr int32_t kEntities = 3;
  constexpr int32_t kOutcomes = 2 * kEntities;
  const std::array<Triple, 2> triples{};
  const RelationEnds ends;
  const std::array type_starts{0, kEntities};
  const std::array<int64_t, kEntities + 1> before{0, 1, 2, 3};
  std::array<Triple, 2> sample;
  std::array<int32_t, 4> drawn{};
  std::vector<int> patterns(size_t{kOutcomes} * kOutcomes * kOutcomes);
  for (int32_t step = 0; step < 50'000; ++step) {
    const SampleTriples op{.triples = {triples.data(), 2},
                           .relations = {&ends, 1},
                           .type_starts = {type_starts.data(), 2},
                           .step = &step,
                           .sample = {sample.data(), 2},
                           .corruptions = {drawn.data(), 4}};
    for (const int64_t index : {0, 1}) op.write_triple(op.keys(), index, before.data());
    int32_t pattern = 0;
    for (const int32_t other : std::span(drawn).first(3)) pattern = pattern * kOutcomes + other + kEntities;
    ++patterns.at(pattern);
  }
  expect_even(patterns);
}

}  // namespace
}  // namespace metafuse::reference
