#include "engine/io/matrices.h"

#include <set>

#include "tests/engine/property.h"

namespace metafuse {
namespace {

TEST(Matrices, PatternIsTheSortedSetOfPairsAndTransposes) {
  EXPECT_TRUE(holds([](const std::vector<std::uint8_t>& codes) {
    std::vector<std::int32_t> firsts;
    std::vector<std::int32_t> seconds;
    std::vector<std::set<std::int32_t>> rows(7);
    for (const int code : codes) rows[firsts.emplace_back(code % 7)].insert(seconds.emplace_back(code % 5));
    SparseMatrix expected;
    for (const auto& row : rows) {
      expected.indices.insert(expected.indices.end(), row.begin(), row.end());
      expected.offsets.push_back(std::ssize(expected.indices));
    }
    const auto same = [&](const SparseMatrix& got) {
      return got.offsets == expected.offsets && got.indices == expected.indices;
    };
    return same(pattern_of(7, 5, firsts, seconds)) && same(transposed(pattern_of(5, 7, seconds, firsts)));
  }));
}

TEST(Matrices, TransposeCarriesValues) {
  const SparseMatrix result = transposed({2, 3, {0, 2, 3}, {0, 2, 0}, {1, 2, 3}});
  EXPECT_EQ(result.offsets, (std::vector<std::int64_t>{0, 2, 2, 3}));
  EXPECT_EQ(result.indices, (std::vector{0, 1, 0}));
  EXPECT_EQ(result.values, (std::vector<float>{1, 3, 2}));
}

TEST(Matrices, FormFollowsTheShareOfZeros) {
  const auto sparse = std::get<SparseMatrix>(compact(DenseMatrix{2, 3, {0, 0, 0, 0, 0, 4}}));
  EXPECT_EQ(sparse.offsets, (std::vector<std::int64_t>{0, 0, 1}));
  EXPECT_EQ(sparse.indices, std::vector{2});
  EXPECT_EQ(sparse.values, std::vector<float>{4});
  EXPECT_EQ(std::get<DenseMatrix>(compact(SparseMatrix{2, 2, {0, 1, 2}, {1, 0}, {5, 6}})).values,
            (std::vector<float>{0, 5, 6, 0}));
}

}  // namespace
}  // namespace metafuse
