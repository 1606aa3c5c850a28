#include "engine/eval/link_ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/graph/device_csr.h"
#include "engine/graph/pair_set.h"

namespace metafuse {
namespace {

/// Visits a link from its first node and, within a type, from its second too.
void for_each_asking_end(const Pairs& links, bool within_type, const auto& visit) {
  for (int64_t link = 0; link < links.size(); ++link) {
    visit(links.from[link], links.to[link]);
    if (within_type) visit(links.to[link], links.from[link]);
  }
}

/// No dot product of two rows exceeds the product of their lengths.
double longest_row(const DenseMatrix& matrix) {
  double longest = 0;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    double squares = 0;
    for (const double value : std::span(matrix.values).subspan(row * matrix.columns, matrix.columns))
      squares += value * value;
    if (std::isnan(squares)) return squares;
    longest = std::max(longest, squares);
  }
  return std::sqrt(longest);
}

Standing standing_among(const std::vector<float>& ascending, float weight) {
  const auto equal = std::ranges::equal_range(ascending, weight);
  return {static_cast<int32_t>(ascending.end() - equal.end()), static_cast<int32_t>(equal.size())};
}

}  // namespace

RankingQuestions ranking_questions(const LinkSplit& split, bool within_type) {
  const SparseMatrix& trained = split.training_edges;
  RankingQuestions questions;
  std::vector<int32_t>& askers = questions.askers;
  for_each_asking_end(split.test.positives, within_type,
                      [&](int32_t node, int32_t) { askers.push_back(node); });
  std::ranges::sort(askers);
  askers.erase(std::ranges::unique(askers).begin(), askers.end());
  const auto rows = static_cast<int32_t>(askers.size());
  const auto add = [&](Pairs& list, int32_t node, int32_t other) {
    const auto asker = std::ranges::lower_bound(askers, node);
    if (asker == askers.end() || *asker != node || other >= trained.columns) return;
    list.from.push_back(static_cast<int32_t>(asker - askers.begin()));
    list.to.push_back(other);
  };

  Pairs answers;
  questions.link_counts.resize(rows);
  // A folder's test links may be listed both ways.
  std::vector<NodePair> asked;
  for_each_asking_end(split.test.positives, within_type,
                      [&](int32_t node, int32_t other) { asked.push_back({node, other}); });
  for (const auto [node, other] : set_of(std::move(asked))) {
    ++questions.link_counts[std::ranges::lower_bound(askers, node) - askers.begin()];
    add(answers, node, other);
  }
  Pairs excluded;
  for_each_asking_end(split.validation.positives, within_type,
                      [&](int32_t node, int32_t other) { add(excluded, node, other); });
  for (const int32_t node : askers) {
    if (node >= trained.rows) break;
    if (within_type) add(excluded, node, node);
    for (int64_t edge = trained.offsets[node]; edge < trained.offsets[node + 1]; ++edge)
      add(excluded, node, trained.indices[edge]);
  }
  questions.answers = pattern_of(rows, trained.columns, answers.from, answers.to);
  questions.excluded = pattern_of(rows, trained.columns, excluded.from, excluded.to);
  return questions;
}

std::vector<Standing> rank_by_embeddings(Backend& backend, const RankingQuestions& questions,
                                         const PairScorer& scorer) {
  if (!std::isfinite(static_cast<float>(longest_row(scorer.from) * longest_row(scorer.to))))
    throw std::runtime_error(
        "the embeddings are too large or not numbers, so nothing can be ranked; lower --lr");
  if (questions.answers.indices.empty()) return {};
  const Stage stage(backend, "ranking");
  const int32_t width = scorer.from.columns;
  const int64_t askers = std::ssize(questions.askers);
  std::vector<float> values(askers * width);
  for (int64_t row = 0; row < askers; ++row) {
    if (const int64_t node = questions.askers[row]; node < scorer.from.rows)
      std::copy_n(&scorer.from.values[node * width], width, &values[row * width]);
  }
  const MatrixBuffer<> asking(backend, askers, width);
  upload(backend, asking.view(), values);
  const MatrixBuffer<> candidates(backend, scorer.to.rows, width);
  upload(backend, candidates.view(), scorer.to.values);
  const DeviceCsr answers(backend, questions.answers);
  const DeviceCsr excluded(backend, questions.excluded);
  const Buffer<Standing> raw(backend, answers.edge_count());
  const Buffer<Standing> filtered(backend, answers.edge_count());
  backend.run(RankAnswers{asking, candidates, answers.view(), excluded.view(), raw, filtered});
  return download(backend, filtered.view());
}

std::vector<float> PairWeights::operator()(const Pairs& pairs) const {
  std::vector<float> scores(pairs.size());
  for (int64_t pair = 0; pair < pairs.size(); ++pair) {
    if (pairs.to[pair] < std::ssize(to)) scores[pair] = of_from(pairs.from[pair]) * to[pairs.to[pair]];
  }
  return scores;
}

std::vector<Standing> rank_by_weights(const RankingQuestions& questions, const PairWeights& weights) {
  const SparseMatrix& answers = questions.answers;
  const SparseMatrix& excluded = questions.excluded;
  std::vector<float> everyone = weights.to;
  std::ranges::sort(everyone);
  std::vector<Standing> standings(answers.indices.size());
  std::vector<float> left_out;
  for (int32_t row = 0; row < answers.rows; ++row) {
    left_out.clear();
    for (int64_t edge = excluded.offsets[row]; edge < excluded.offsets[row + 1]; ++edge)
      left_out.push_back(weights.to[excluded.indices[edge]]);
    std::ranges::sort(left_out);
    const bool all_tied = weights.of_from(questions.askers[row]) == 0;
    for (int64_t edge = answers.offsets[row]; edge < answers.offsets[row + 1]; ++edge) {
      const Standing all = standing_among(everyone, weights.to[answers.indices[edge]]);
      const Standing out = standing_among(left_out, weights.to[answers.indices[edge]]);
      standings[edge] = all_tied ? Standing{0, static_cast<int32_t>(everyone.size() - left_out.size() - 1)}
                                 : Standing{all.above - out.above, all.tied - out.tied - 1};
    }
  }
  return standings;
}

Scores top_k_scores(const RankingQuestions& questions, std::span<const Standing> standings, int32_t k) {
  const SparseMatrix& answers = questions.answers;
  const int64_t places =
      std::min<int64_t>(k, std::max<int64_t>(answers.columns, std::ranges::max(questions.link_counts)));
  std::vector<double> gain_before(places + 1);  // The discounted gain of a hit in each of the first n places.
  for (int64_t place = 0; place < places; ++place)
    gain_before[place + 1] = gain_before[place] + 1 / std::log2(place + 2);

  double recall = 0;
  double ndcg = 0;
  for (int32_t row = 0; row < answers.rows; ++row) {
    double hits = 0;
    double gain = 0;
    for (int64_t edge = answers.offsets[row]; edge < answers.offsets[row + 1]; ++edge) {
      // The answer is as likely to take any one of the places that it shares.
      const auto [above, tied] = standings[edge];
      const int64_t first = std::min<int64_t>(above, places);
      const int64_t end = std::min<int64_t>(above + tied + 1, places);
      hits += static_cast<double>(end - first) / (tied + 1);
      gain += (gain_before[end] - gain_before[first]) / (tied + 1);
    }
    recall += hits / static_cast<double>(questions.link_counts[row]);
    ndcg += gain / gain_before[std::min(questions.link_counts[row], places)];
  }
  return {{fmt::format("recall_{}", k), recall / answers.rows},
          {fmt::format("ndcg_{}", k), ndcg / answers.rows}};
}

}  // namespace metafuse
