#include "engine/eval/link_scores.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "engine/eval/link_ranking.h"

namespace metafuse {
namespace {

/// The pairs that share one score.
struct ScoreLevel {
  double positives = 0, negatives = 0;
};

/// From the highest score down.
std::vector<ScoreLevel> score_levels(std::span<const float> positives, std::span<const float> negatives) {
  std::vector<std::pair<float, bool>> scored;
  scored.reserve(positives.size() + negatives.size());
  for (const float score : positives) scored.emplace_back(score, true);
  for (const float score : negatives) scored.emplace_back(score, false);
  if (!std::ranges::all_of(scored, [](const auto& pair) { return std::isfinite(pair.first); }))
    throw std::runtime_error(
        "a pair's score is infinite or not a number, so nothing can be ranked; lower --lr");
  std::ranges::sort(scored, std::greater());
  std::vector<ScoreLevel> levels;
  for (std::size_t pair = 0; pair < scored.size(); ++pair) {
    if (pair == 0 || scored[pair].first != scored[pair - 1].first) levels.emplace_back();
    ++(scored[pair].second ? levels.back().positives : levels.back().negatives);
  }
  return levels;
}

/// What a model and its baseline share: `score` takes pairs, and `rank` takes RankingQuestions.
Scores test_scores(const LinkSplit& split, bool within_type, int32_t k, const auto& score, const auto& rank) {
  const std::vector<float> positives = score(split.test.positives);
  const std::vector<float> negatives = score(split.test.negatives);
  Scores scores{{"auc", area_under_roc(positives, negatives)},
                {"ap", average_precision(positives, negatives)}};
  if (split.hgb) scores.emplace_back("hgb_mrr", best_positive_mrr(split.test, positives, negatives));
  if (k == 0) return scores;
  const RankingQuestions questions = ranking_questions(split, within_type);
  for (auto& entry : top_k_scores(questions, rank(questions), k)) scores.push_back(std::move(entry));
  return scores;
}

}  // namespace

double area_under_roc(std::span<const float> positives, std::span<const float> negatives) {
  double area = 0;
  double positives_above = 0;
  for (const ScoreLevel& level : score_levels(positives, negatives)) {
    area += level.negatives * (positives_above + level.positives / 2);
    positives_above += level.positives;
  }
  return area / static_cast<double>(positives.size()) / static_cast<double>(negatives.size());
}

double average_precision(std::span<const float> positives, std::span<const float> negatives) {
  double sum = 0;
  ScoreLevel so_far;
  for (const ScoreLevel& level : score_levels(positives, negatives)) {
    so_far.positives += level.positives;
    so_far.negatives += level.negatives;
    sum += level.positives * so_far.positives / (so_far.positives + so_far.negatives);
  }
  return sum / static_cast<double>(positives.size());
}

double best_positive_mrr(const LabelledPairs& pairs, std::span<const float> positives,
                         std::span<const float> negatives) {
  std::map<int32_t, std::pair<std::vector<float>, std::vector<float>>> by_node;
  for (std::size_t pair = 0; pair < positives.size(); ++pair)
    by_node[pairs.positives.from[pair]].first.push_back(positives[pair]);
  for (std::size_t pair = 0; pair < negatives.size(); ++pair) {
    if (const auto found = by_node.find(pairs.negatives.from[pair]); found != by_node.end())
      found->second.second.push_back(negatives[pair]);
  }
  double sum = 0;
  for (const auto& [node, scores] : by_node) {
    double place = 1;
    for (const ScoreLevel& level : score_levels(scores.first, scores.second)) {
      place += level.negatives / (level.positives + 1);
      if (level.positives > 0) break;
    }
    sum += 1 / place;
  }
  return sum / static_cast<double>(by_node.size());
}

std::vector<std::pair<double, double>> roc_curve(std::span<const float> positives,
                                                 std::span<const float> negatives) {
  std::vector<std::pair<double, double>> corners(1);
  ScoreLevel so_far;
  for (const ScoreLevel& level : score_levels(positives, negatives)) {
    so_far.positives += level.positives;
    so_far.negatives += level.negatives;
    corners.emplace_back(so_far.negatives / static_cast<double>(negatives.size()),
                         so_far.positives / static_cast<double>(positives.size()));
  }
  return corners;
}

std::vector<float> PairScorer::operator()(const Pairs& pairs) const {
  const int64_t width = from.columns;
  std::vector<float> scores(pairs.size());
  for (int64_t pair = 0; pair < pairs.size(); ++pair) {
    if (pairs.from[pair] >= from.rows || pairs.to[pair] >= to.rows) continue;
    const float* left = from.values.data() + pairs.from[pair] * width;
    scores[pair] = static_cast<float>(
        std::inner_product(left, left + width, to.values.data() + pairs.to[pair] * width, 0.0));
  }
  return scores;
}

Scores link_scores(Backend& backend, const LinkSplit& split, bool within_type, const PairScorer& scorer,
                   int32_t k) {
  return test_scores(split, within_type, k, scorer, [&](const RankingQuestions& questions) {
    return rank_by_embeddings(backend, questions, scorer);
  });
}

Scores popularity_scores(const LinkSplit& split, bool within_type, int32_t k) {
  std::vector<int32_t> degrees(split.training_edges.columns);
  for (const int32_t node : split.training_edges.indices) ++degrees[node];
  PairWeights weights{.to = {degrees.begin(), degrees.end()}, .other_from = within_type ? 0.0F : 1.0F};
  if (within_type) weights.from = weights.to;
  Scores scores = test_scores(split, within_type, k, weights, [&](const RankingQuestions& questions) {
    return rank_by_weights(questions, weights);
  });
  for (auto& [name, value] : scores) name.insert(0, "popularity_");
  return scores;
}

}  // namespace metafuse
