#include "engine/eval/link_scores.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/eval/link_ranking.h"
#include "engine/graph/load.h"
#include "engine/graph/pair_set.h"
#include "engine/host_random.h"
#include "engine/report/link_predictions.h"
#include "kernels/devices.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

using PairScores = std::vector<float>;
using ScoreOfPair = std::function<double(int32_t, int32_t)>;

TEST(LinkScores, EqualScikitLearnsWithTies) {
  const PairScores positives{0.9F, 0.5F, 0.5F, 0.1F, -2};
  const PairScores negatives{0.9F, 0.5F, 0.3F, 0.1F, 0.1F, -3};
  // From roc_auc_score and average_precision_score.
  EXPECT_NEAR(area_under_roc(positives, negatives), 0.5833333333333333, 1e-15);
  EXPECT_NEAR(average_precision(positives, negatives), 0.5288888888888889, 1e-15);
  EXPECT_EQ(area_under_roc(PairScores{0.0F}, PairScores{0, -0.0F, 0, 0}), 0.5);
  EXPECT_EQ(average_precision(PairScores{0.0F}, PairScores{0, -0.0F, 0, 0}), 0.2);
}

TEST(LinkScores, FiveTiedCandidatesShareRankThreeAndNaNIsAnError) {
  const LinkSplit split{.test = {{{0}, {2}}, {{0}, {3}}}, .training_edges = pattern_of(1, 5, {}, {})};
  const DenseMatrix from{1, 1, {1}};
  DenseMatrix to{5, 1, PairScores(5)};
  const auto backend = open_cpu(1);
  const Standing standing = rank_by_embeddings(*backend, ranking_questions(split, false), {from, to}).at(0);
  EXPECT_EQ(1 + standing.above + standing.tied / 2.0, 3);
  const double ndcg = (1 + 1 / std::log2(3)) / 5;
  EXPECT_EQ(link_scores(*backend, split, false, {from, to}, 2),
            (Scores{{"auc", 0.5}, {"ap", 0.5}, {"recall_2", 0.4}, {"ndcg_2", ndcg}}));

  to.values[0] = NAN;  // A candidate that is in no test pair.
  EXPECT_EQ(link_scores(*backend, split, false, {from, to}, 0).size(), 2U);
  EXPECT_THROW(link_scores(*backend, split, false, {from, to}, 2), std::runtime_error);
  EXPECT_THROW(area_under_roc(PairScores{NAN}, PairScores{NAN}), std::runtime_error);
  EXPECT_THROW(average_precision(PairScores{1.0F}, PairScores{INFINITY}), std::runtime_error);
}

/// Random links among `seen`, of which the test's may name the two nodes past each end.
LinkSplit random_link_split(const PairSpace& seen, int draws, HostRandom& random) {
  std::array<std::vector<NodePair>, 4> parts;
  std::set<NodePair> used;
  for (int draw = 0; draw < draws; ++draw) {
    const int part = draw % 4;
    const int32_t unseen = part >= 2 ? 2 : 0;
    const auto from = static_cast<int32_t>(word_below(random(), seen.rows + unseen));
    const NodePair pair = seen.pair(from, static_cast<int32_t>(word_below(random(), seen.columns + unseen)));
    if (!seen.is_loop(pair) && used.insert(pair).second) parts.at(part).push_back(pair);
  }
  return {.training = {as_columns(parts[0])},
          .validation = {as_columns(parts[1])},
          .test = {as_columns(parts[2]), as_columns(parts[3])},
          .training_edges = seen.lists(set_of(parts[0]))};
}

std::set<int32_t> partners(const Pairs& links, int32_t node, bool within_type) {
  std::set<int32_t> others;
  for (int64_t link = 0; link < links.size(); ++link) {
    if (links.from[link] == node) others.insert(links.to[link]);
    if (within_type && links.to[link] == node) others.insert(links.from[link]);
  }
  return others;
}

/// auc, ap, recall and ndcg from their definitions. A place's relevance is the mean of the candidates tied
/// for it.
std::vector<double> brute_force_scores(const LinkSplit& split, bool within_type, const ScoreOfPair& score,
                                       int32_t k) {
  const auto count = [&](const Pairs& pairs, double level, double tie) {
    double sum = 0;
    for (int64_t pair = 0; pair < pairs.size(); ++pair) {
      const double value = score(pairs.from[pair], pairs.to[pair]);
      sum += value == level ? tie : static_cast<double>(value > level);
    }
    return sum;
  };
  const auto& [positives, negatives] = split.test;
  std::vector<double> sums(4);
  for (int64_t pair = 0; pair < positives.size(); ++pair) {
    const double level = score(positives.from[pair], positives.to[pair]);
    sums[0] += (1 - count(negatives, level, 0.5) / negatives.size()) / positives.size();
    sums[1] += count(positives, level, 1) / (count(positives, level, 1) + count(negatives, level, 1)) /
               positives.size();
  }
  int askers = 0;
  for (int32_t node = 0; node < split.training_edges.rows + 2; ++node) {
    const std::set<int32_t> answers = partners(positives, node, within_type);
    if (answers.empty()) continue;
    ++askers;
    std::set<int32_t> known = partners(split.training.positives, node, within_type);
    known.merge(partners(split.validation.positives, node, within_type));
    if (within_type) known.insert(node);
    std::map<double, std::pair<int, int>, std::greater<>> levels;  // Candidates and answers at each score.
    for (int32_t other = 0; other < split.training_edges.columns; ++other) {
      if (known.contains(other)) continue;
      auto& [candidates, hits] = levels[score(node, other)];
      ++candidates;
      hits += answers.contains(other) ? 1 : 0;
    }
    double ideal = 0;
    for (int place = 0; place < std::min<int64_t>(k, std::ssize(answers)); ++place)
      ideal += 1 / std::log2(place + 2);
    int place = 0;
    for (const auto& [value, level] : levels) {
      const double relevance = static_cast<double>(level.second) / level.first;
      for (int tied = 0; tied < level.first && place < k; ++tied, ++place) {
        sums[2] += relevance / answers.size();
        sums[3] += relevance / std::log2(place + 2) / ideal;
      }
    }
  }
  return {sums[0], sums[1], sums[2] / askers, sums[3] / askers};
}

/// Small whole numbers, so that every product is exact and many tie.
DenseMatrix whole_embeddings(int32_t rows, HostRandom& random) {
  DenseMatrix matrix{rows, 3, PairScores(rows * 3L)};
  for (float& value : matrix.values) value = static_cast<float>(word_below(random(), 5)) - 2;
  return matrix;
}

TEST(LinkScores, MatchBruteForceForAModelAndForPopularity) {
  struct Shape {
    PairSpace seen;
    int draws, k;
  };
  const auto backend = open_cpu(2);
  HostRandom random({}, Purpose::synthetic_graph);
  // The last is wide enough to need several chunks of scores.
  for (const Shape& shape :
       {Shape{{9, 37}, 300, 5}, Shape{{30, 30, true}, 120, 4}, Shape{{6, 4}, 40, INT32_MAX},
        Shape{{12, 12, true}, 90, 1}, Shape{{30, 200000}, 400, 50000}}) {
    const PairSpace& seen = shape.seen;
    const LinkSplit split = random_link_split(seen, shape.draws, random);
    const DenseMatrix from = whole_embeddings(seen.rows, random);
    const DenseMatrix to = seen.within_type ? from : whole_embeddings(seen.columns, random);
    const auto expect_equal = [&](const Scores& actual, const ScoreOfPair& score) {
      const std::vector<double> expected = brute_force_scores(split, seen.within_type, score, shape.k);
      ASSERT_EQ(actual.size(), expected.size());
      for (std::size_t index = 0; index < expected.size(); ++index)
        EXPECT_NEAR(actual[index].second, expected[index], 1e-9)
            << actual[index].first << " with " << seen.rows << " rows";
    };
    expect_equal(link_scores(*backend, split, seen.within_type, {from, to}, shape.k),
                 [&](int64_t a, int64_t b) {
                   if (a >= from.rows || b >= to.rows) return 0.0;
                   const float* left = from.values.data() + a * 3;
                   return std::inner_product(left, left + 3, to.values.data() + b * 3, 0.0);
                 });
    std::vector<double> degrees(seen.columns + 2);
    for (const int32_t node : split.training.positives.to) ++degrees[node];
    if (seen.within_type) {
      for (const int32_t node : split.training.positives.from) ++degrees[node];
    }
    expect_equal(popularity_scores(split, seen.within_type, shape.k),
                 [&](int32_t a, int32_t b) { return (seen.within_type ? degrees[a] : 1) * degrees[b]; });
  }
}

TEST(LinkPredictions, ListEveryTestPairUnderTheUsersIds) {
  const LinkSplit split{
      .messages = {.node_types = {{"user", 1, {"70"}}, {"item", 2}}, .relations = {{.to = 1}}},
      .test = {{{0, 0}, {1, 2}}, {{0}, {0}}},
      .unseen_ids = {{}, {"900"}}};
  const Scratch scratch;
  RunFolder folder(scratch.path("run"), false);
  const DenseMatrix users{1, 1, {2}};
  const DenseMatrix items{2, 1, {-100, 100}};
  write_link_predictions(folder, {split}, {PairScorer{users, items}});
  folder.finish();
  EXPECT_EQ(scratch.read("run/predictions.csv"),
            "from,to,label,score,probability\n70,1,1,200,1\n70,900,1,0,0.5\n70,0,0,-200,0\n");
}

TEST(PublicSets, HaveTheirKnownPopularityScore) {
  if (std::getenv("METAFUSE_DATA") == nullptr)
    GTEST_SKIP() << "set METAFUSE_DATA to a folder with the public sets";
  const Scores scores = popularity_scores(split_links(load_graph("amazon-video"), {}), false, 20);
  EXPECT_EQ(scores.at(0).first, "popularity_auc");
  EXPECT_NEAR(scores.at(0).second, 0.714, 0.0005);
}

}  // namespace
}  // namespace metafuse
