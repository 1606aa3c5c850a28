// The pinned values are scikit-learn's for the same inputs.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "engine/eval/agreement.h"
#include "engine/eval/classification.h"
#include "engine/eval/embedding.h"
#include "engine/eval/kmeans.h"
#include "engine/eval/svm.h"

namespace metafuse {
namespace {

void expect_scores(const Scores& scores, const Scores& expected) {
  ASSERT_EQ(scores.size(), expected.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    EXPECT_EQ(scores[i].first, expected[i].first);
    EXPECT_NEAR(scores[i].second, expected[i].second, 1e-12) << scores[i].first;
  }
}

struct Blobs {
  DenseMatrix points;
  std::vector<std::int32_t> classes;
};

/// Three classes, which overlap at a `distance` of 1.
Blobs blobs(std::int32_t rows, float distance) {
  Blobs made{.points = {rows, 3}};
  for (std::int32_t i = 0; i < rows; ++i) {
    const auto a = static_cast<float>(i * 7 % 11);
    const auto b = static_cast<float>(i * 5 % 13);
    const auto c = static_cast<float>(i % 4);
    const auto group = static_cast<float>(made.classes.emplace_back(i % 3));
    made.points.values.insert(
        made.points.values.end(),
        {a / 4 + distance * group, b / 4 - (group == 1 ? 1.5F * distance : 0), a / 8 + c / 4});
  }
  return made;
}

TEST(Scores, MatchScikitLearn) {
  const std::vector truth{0, 0, 0, 1, 1, 2, 2, 2, 2, 4};
  const std::vector predicted{0, 1, 0, 1, 3, 2, 2, 0, 2, 2};
  expect_scores(classification_scores(truth, predicted),
                {{"accuracy", 0.6}, {"macro_f1", 0.3833333333333333}, {"micro_f1", 0.6}});
  expect_scores(agreement_scores(truth, predicted),
                {{"nmi", 0.5667336691514567}, {"ari", 0.22857142857142856}});
}

TEST(Scores, EdgeCases) {
  expect_scores(classification_scores({}, {}), {});
  expect_scores(classification_scores(std::vector{5}, std::vector{5}),
                {{"accuracy", 1}, {"macro_f1", 1}, {"micro_f1", 1}});
  expect_scores(agreement_scores(std::vector{0, 0}, std::vector{1, 1}), {{"nmi", 1}, {"ari", 1}});
  expect_scores(agreement_scores(std::vector{0, 0, 1, 1}, std::vector{0, 0, 0, 0}), {{"nmi", 0}, {"ari", 0}});
  expect_scores(agreement_scores(std::vector{0, 0, 1, 1}, std::vector{0, 1, 0, 1}),
                {{"nmi", 0}, {"ari", -0.5}});
}

TEST(Svm, PredictsAsScikitLearn) {
  const Blobs data = blobs(60, 1);
  std::vector<std::int32_t> rows(60);
  std::ranges::iota(rows, 0);
  // Columns of zeros change nothing, but take the wide points' path.
  for (const std::int32_t width : {3, 300}) {
    DenseMatrix points{60, width, std::vector<float>(std::size_t{60} * width)};
    for (std::size_t i = 0; i < data.points.values.size(); ++i)
      points.values[i / 3 * width + i % 3] = data.points.values[i];
    std::string predicted;
    for (const int label : LinearSvm(points, data.classes)
                               .fit_and_predict(std::span(rows).first(30), std::span(rows).last(30))) {
      predicted += std::to_string(label);
    }
    EXPECT_EQ(predicted, "002012012112012001002012012012") << width;
  }
}

TEST(Kmeans, FindsTheMeans) {
  const Clustering result = kmeans({4, 1, {0, 2, 100, 104}}, 2, {{}, Purpose::evaluation});
  EXPECT_DOUBLE_EQ(result.inertia, 1 + 1 + 4 + 4);
  EXPECT_NE(result.clusters[0], result.clusters[2]);
}

TEST(EmbeddingScores, SeparateClassesScoreOne) {
  const Blobs data = blobs(240, 20);
  expect_scores(embedding_scores(data.points, data.classes, 0, 1), {{"svm_macro_f1_0.2", 1},
                                                                    {"svm_macro_f1_0.4", 1},
                                                                    {"svm_macro_f1_0.6", 1},
                                                                    {"svm_macro_f1_0.8", 1},
                                                                    {"svm_micro_f1_0.2", 1},
                                                                    {"svm_micro_f1_0.4", 1},
                                                                    {"svm_micro_f1_0.6", 1},
                                                                    {"svm_micro_f1_0.8", 1},
                                                                    {"nmi", 1},
                                                                    {"ari", 1}});
}

TEST(EmbeddingScores, DependOnTheSeedButNotOnThreads) {
  const Blobs data = blobs(150, 1);
  const Scores scores = embedding_scores(data.points, data.classes, 3, 1);
  EXPECT_EQ(scores, embedding_scores(data.points, data.classes, 3, 3));
  EXPECT_NE(scores, embedding_scores(data.points, data.classes, 4, 1));
}

TEST(EmbeddingScores, LargeSetsAreSampledWithTheirClasses) {
  Blobs data{.points = {60'000, 1}};
  for (std::int32_t row = 0; row < data.points.rows; ++row) {
    data.points.values.push_back(data.classes.emplace_back(row % 2) == 0 ? -1 : 1);
  }
  const Scores scores = embedding_scores(data.points, data.classes, 0, 1);
  EXPECT_EQ(scores.size(), 10U);
  for (const auto& [name, value] : scores) EXPECT_EQ(value, 1) << name;
}

TEST(EmbeddingScores, UndefinedOnesAreLeftOut) {
  const Blobs data = blobs(4, 1);
  EXPECT_TRUE(embedding_scores({}, {}, 0, 1).empty());
  EXPECT_TRUE(embedding_scores(data.points, std::vector{1, 1, 1, 1}, 0, 1).empty());
  const Scores few = embedding_scores(data.points, data.classes, 0, 1);
  ASSERT_EQ(few.size(), 4U);
  EXPECT_EQ(few[0].first, "svm_macro_f1_0.8");
}

TEST(EmbeddingScores, EqualRowsScoreAsChanceAndNanIsAnError) {
  Blobs data = blobs(30, 1);
  data.points.values.assign(90, 0);
  const Scores scores = embedding_scores(data.points, data.classes, 0, 1);
  for (const auto& [name, value] : scores) EXPECT_LT(value, 0.5) << name;
  data.points.values[7] = NAN;
  EXPECT_THROW(embedding_scores(data.points, data.classes, 0, 1), std::runtime_error);
}

}  // namespace
}  // namespace metafuse
