#include "engine/report/report_page.h"

#include <cmath>

#include "engine/eval/link_scores.h"
#include "engine/host_random.h"
#include "engine/report/html.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

int occurrences_of(std::string_view part, const std::string& text) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

DenseMatrix noise_matrix(std::int32_t rows, std::int32_t columns, std::uint64_t seed) {
  HostRandom random({seed}, Purpose::synthetic_graph);
  DenseMatrix matrix{rows, columns, std::vector<float>(std::size_t{1} * rows * columns)};
  for (float& value : matrix.values) value = static_cast<float>(word_below(random(), 1 << 20)) / (1 << 20);
  return matrix;
}

/// Every section, with `names` of each thing that has a name and `items` of each that has not.
ReportPage full_page(const std::string& name, int names, int items) {
  ReportPage page{.title = name};
  for (int index = 0; index < names; ++index) {
    page.protocol.push_back(name);
    page.settings.emplace_back(name, name);
    page.metapath_weights.emplace_back(name, 1.0 / names);
    page.class_names.push_back(name);
  }
  for (int item = 0; item < items; ++item) {
    page.true_classes.push_back(item % names);
    page.predicted_classes.push_back(item / 7 % names);
    page.ranks.push_back(1 + item * 1.5);
  }
  for (int run = 0; run < 12; ++run) {
    page.runs.push_back({{name, run}});
    page.histories.push_back(
        {0, noise_matrix(items, 1, run).values, noise_matrix(items, 1, run + 12).values});
  }
  page.embeddings.assign(6, scatter_of(name, noise_matrix(items, 3, 0), page.true_classes, 0));
  page.true_numbers = noise_matrix(items, std::min(names, 6), 1);
  page.predicted_numbers = noise_matrix(items, std::min(names, 6), 2);
  page.positive_scores = noise_matrix(items, 1, 3).values;
  page.negative_scores = noise_matrix(items, 1, 4).values;
  return page;
}

TEST(ReportPage, LeavesOutEmptySections) {
  EXPECT_EQ(occurrences_of("<section", page_html({})), 0);
  EXPECT_EQ(occurrences_of("<section", page_html(full_page("a", 2, 10))), 10);
}

TEST(ReportPage, NamesStayText) {
  const std::string page = page_html(full_page("</title><iframe src='x'>&amp;\"", 2, 10));
  EXPECT_EQ(occurrences_of("<iframe", page), 0);
  EXPECT_EQ(occurrences_of("iframe", page),
            occurrences_of("&#60;/title&#62;&#60;iframe src=&#39;x&#39;&#62;&#38;amp;&#34;", page));
}

TEST(ReportPage, LongNamesKeepBothEndsAndWholeCharacters) {
  EXPECT_EQ(html::escaped("aéééééz", 8), "<bdi>aé…éz</bdi>");
}

TEST(ReportPage, SizeIsBounded) {
  const std::string page = page_html(full_page(std::string(1000, '&'), 500, 50'000));
  EXPECT_LT(page.size(), 1'000'000U);
  EXPECT_TRUE(mentions(page, {"The commonest 100 of 500", "the other 480", "The first 10 of 12 runs",
                              "a sample of 1000 of 50000", "means over 125 epochs"}));
}

TEST(ReportPage, ConfusionRowsAreTheTrueClasses) {
  const std::string page = page_html({.class_names = {"cat", "unused", "dog"},
                                      .true_classes = {0, 0, 0, 2},
                                      .predicted_classes = {0, 2, 2, 2}});
  EXPECT_TRUE(mentions(page, {"0.33)'>1</td><td style='background:rgba(86,180,233,0.67)'>2</td></tr>",
                              "<bdi>cat</bdi></td><td>3</td><td>1</td><td>" + html::bar(1) + "</td><td>" +
                                  html::bar(1.0 / 3) + "</td><td>" + html::bar(0.5)}));
  EXPECT_EQ(occurrences_of("unused", page), 0);
}

TEST(ReportPage, ALabelThatIsNeverPredictedHasNoPrecision) {
  const std::string page = page_html({.class_names = {"a", "b"},
                                      .true_labels = {2, 2, {1, 1, 0, 1}},
                                      .predicted_labels = {2, 2, {1, 0, 1, 0}}});
  EXPECT_TRUE(mentions(page, {"<bdi>a</bdi></td><td>1</td><td>2</td><td>" + html::bar(0.5),
                              "<bdi>b</bdi></td><td>2</td><td>0</td><td>–</td><td>" + html::bar(0)}));
}

TEST(ReportPage, RareValidationIsJoinedUp) {
  RunHistory history{0, std::vector<float>(2000, 1), std::vector<float>(2000, NAN)};
  for (int epoch = 500; epoch <= 2000; epoch += 500) history.validation_loss[epoch - 1] = 2;
  const std::string page = page_html({.histories = {history}});
  EXPECT_TRUE(mentions(page, {"points='72.0,296.0 208.0,296.0 344.0,296.0 480.0,296.0 '"}));
}

TEST(ReportPage, DegenerateNumbersAreStillDrawn) {
  for (const float value : {0.0F, 1e-40F, -3e38F}) {
    const DenseMatrix same{2, 1, {value, value}};
    const std::string page = page_html({.histories = {{0, {value, INFINITY}, {NAN, NAN}}},
                                        .embeddings = {scatter_of("a", same, {}, 0)},
                                        .class_names = {"a"},
                                        .true_numbers = same,
                                        .predicted_numbers = same,
                                        .ranks = {1}});
    EXPECT_EQ(occurrences_of("<figure", page), 4) << value;
    EXPECT_EQ(occurrences_of("nan'", page) + occurrences_of("inf'", page), 0) << value;
  }
}

TEST(ReportPage, RocCrossesTiesDiagonally) {
  EXPECT_EQ(roc_curve(std::vector{3.0F, 2.0F}, std::vector{2.0F, 1.0F}),
            (std::vector<std::pair<double, double>>{{0, 0}, {0, 0.5}, {0.5, 1}, {1, 1}}));
}

TEST(EmbeddingScatter, FindsThePrincipalComponents) {
  // The corners of a box of 20 by 10 by 2 around (7, 7, 7), turned about its third axis.
  DenseMatrix box{8, 3};
  for (int corner = 0; corner < 8; ++corner) {
    const float a = corner % 2 == 0 ? 10 : -10;
    const float b = corner / 2 % 2 == 0 ? 5 : -5;
    box.values.insert(box.values.end(),
                      {7 + 0.6F * a - 0.8F * b, 7 + 0.8F * a + 0.6F * b, corner < 4 ? 8.0F : 6.0F});
  }
  const EmbeddingScatter scatter = scatter_of("box", box, std::vector{0, 1, 0, 1, 0, 1, 0, 1}, 0);
  ASSERT_EQ(scatter.x.size(), 8U);
  for (int point = 0; point < 8; ++point) {
    EXPECT_NEAR(scatter.x[point], scatter.classes[point] == scatter.classes[0] ? scatter.x[0] : -scatter.x[0],
                1e-4);
    EXPECT_NEAR(std::abs(scatter.x[point]), 10, 1e-4);
    EXPECT_NEAR(std::abs(scatter.y[point]), 5, 1e-4);
  }
  EXPECT_NEAR(scatter.explained, 125.0 / 126, 1e-6);
}

TEST(EmbeddingScatter, TheSeedDecidesTheSample) {
  const std::vector<std::int32_t> rows = rows_to_plot(INT32_MAX, 1);
  EXPECT_EQ(std::ssize(std::set(rows.begin(), rows.end())), kMostDots);
  EXPECT_EQ(rows, rows_to_plot(INT32_MAX, 1));
  EXPECT_NE(rows, rows_to_plot(INT32_MAX, 2));
}

}  // namespace
}  // namespace metafuse
