#include "engine/eval/triple_ranking.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "kernels/adam.h"
#include "kernels/rank_answers.h"
#include "kernels/typed_matmul.h"

namespace metafuse {
namespace {

constexpr int64_t kQuestionsPerChunk = 6144;

/// (entity, relation, ?) or (?, relation, entity). Triples that ask the same one share its scores.
struct TripleQuestion {
  int32_t candidate_type = 0, relation = 0, asks_head = 0, entity = 0;

  auto operator<=>(const TripleQuestion&) const = default;
};

/// Calls visit(entry of the ranks, question, answer) for both ends of each triple that the model knows.
void for_each_question(std::span<const RelationEnds> relations, std::span<const Triple> triples,
                       const auto& visit) {
  for (int64_t index = 0; index < std::ssize(triples); ++index) {
    const auto [head, relation, tail] = triples[index];
    if (head == kNoRow || relation == kNoRow || tail == kNoRow) continue;
    visit(2 * index, TripleQuestion{relations[relation].tail_type, relation, 0, head}, tail);
    visit(2 * index + 1, TripleQuestion{relations[relation].head_type, relation, 1, tail}, head);
  }
}

double norm_of(Backend& backend, Matrix<const float> matrix) {
  const Buffer<float> sum(backend, 1);
  backend.run(SumSquares{matrix.flat(), sum.data()});
  return std::sqrt(download(backend, sum.view())[0]);
}

}  // namespace

TripleRanking::TripleRanking(Backend& backend, const std::vector<int32_t>& type_rows,
                             std::span<const RelationEnds> relations, std::span<const Triple> asked,
                             std::span<const Triple> known)
    : backend_(backend) {
  const auto candidates_of = [&](int32_t type) { return type_rows[type + 1] - type_rows[type]; };
  for (const Triple& triple : asked) {
    for (const auto end : {&RelationEnds::tail_type, &RelationEnds::head_type}) {
      const int32_t candidates =
          triple.relation == kNoRow ? type_rows.back() : candidates_of(relations[triple.relation].*end);
      chance_.push_back(1 + candidates / 2.0);
    }
  }

  std::vector<TripleQuestion> questions;
  for_each_question(relations, asked,
                    [&](int64_t, TripleQuestion question, int32_t) { questions.push_back(question); });
  std::ranges::sort(questions);
  questions.erase(std::ranges::unique(questions).begin(), questions.end());

  struct Lists {
    int64_t first_question = 0;
    int32_t type = 0;
    SparseMatrix askers;
    std::vector<int32_t> answer_rows, answers, excluded_rows, excluded;
    std::vector<int64_t> entries;
  };
  std::vector<Lists> all_lists;
  std::vector<size_t> chunk_of;
  for (const TripleQuestion& question : questions) {
    if (all_lists.empty() || all_lists.back().type != question.candidate_type ||
        std::ssize(all_lists.back().askers.indices) == kQuestionsPerChunk) {
      all_lists.push_back({std::ssize(chunk_of),
                           question.candidate_type,
                           {static_cast<int32_t>(relations.size()), type_rows.back(),
                            std::vector<int64_t>(relations.size() + 1)}});
    }
    chunk_of.push_back(all_lists.size() - 1);
    ++all_lists.back().askers.offsets[question.relation + 1];
    all_lists.back().askers.indices.push_back(question.entity);
  }
  for (const bool is_asked : {true, false}) {
    for_each_question(
        relations, is_asked ? asked : known, [&](int64_t entry, TripleQuestion question, int32_t answer) {
          const int64_t index = std::ranges::lower_bound(questions, question) - questions.begin();
          if (index == std::ssize(questions) || questions[index] != question) return;
          Lists& lists = all_lists[chunk_of[index]];
          (is_asked ? lists.answer_rows : lists.excluded_rows)
              .push_back(static_cast<int32_t>(index - lists.first_question));
          (is_asked ? lists.answers : lists.excluded).push_back(answer - type_rows[lists.type]);
          if (is_asked) lists.entries.push_back(entry);
        });
  }

  for (Lists& lists : all_lists) {
    std::partial_sum(lists.askers.offsets.begin(), lists.askers.offsets.end(), lists.askers.offsets.begin());
    const auto rows = static_cast<int32_t>(lists.askers.indices.size());
    const SparseMatrix answers =
        pattern_of(rows, candidates_of(lists.type), lists.answer_rows, lists.answers);
    Chunk& chunk = chunks_.emplace_back(
        Chunk{type_rows[lists.type],
              {backend, lists.askers},
              {backend, answers},
              {backend, pattern_of(rows, answers.columns, lists.excluded_rows, lists.excluded)}});
    for (size_t k = 0; k < lists.entries.size(); ++k) {
      const auto edges = answers.indices.begin();
      const int32_t row = lists.answer_rows[k];
      chunk.places.emplace_back(
          lists.entries[k],
          std::lower_bound(edges + answers.offsets[row], edges + answers.offsets[row + 1], lists.answers[k]) -
              edges);
    }
  }
}

std::optional<TripleRanks> TripleRanking::rank(Matrix<const float> entities,
                                               Matrix<const float> relations) const {
  const Stage stage(backend_, "ranking");
  // No score exceeds this product.
  if (!std::isfinite(
          static_cast<float>(std::pow(norm_of(backend_, entities), 2) * norm_of(backend_, relations))))
    return {};
  TripleRanks ranks{chance_, chance_};
  const MatrixBuffer<float> room(backend_, std::min(kQuestionsPerChunk, std::ssize(chance_)),
                                 entities.columns);
  for (const Chunk& chunk : chunks_) {
    const Csr& answers = chunk.answers.view();
    const Matrix<float> queries = room.view().slice(0, answers.rows);
    // A diagonal weight is as many blocks as columns.
    backend_.run(TypedMatMul{chunk.askers.view(), entities, relations, entities.columns, queries});
    const Buffer<Standing> raw(backend_, answers.neighbours.size);
    const Buffer<Standing> filtered(backend_, answers.neighbours.size);
    backend_.run(RankAnswers{queries, entities.slice(chunk.first_candidate, answers.columns), answers,
                             chunk.excluded.view(), raw, filtered});
    const auto enter = [&](const Buffer<Standing>& on_device, std::vector<double>& all) {
      const std::vector<Standing> standings = download(backend_, on_device.view());
      for (const auto& [entry, edge] : chunk.places)
        all[entry] = 1 + standings[edge].above + standings[edge].tied / 2.0;
    };
    enter(raw, ranks.raw);
    enter(filtered, ranks.filtered);
  }
  return ranks;
}

double mean_reciprocal(std::span<const double> ranks) {
  double sum = 0;
  for (const double rank : ranks) sum += 1 / rank;
  return sum / static_cast<double>(ranks.size());
}

Scores ranking_scores(const TripleRanks& ranks) {
  if (ranks.raw.empty()) return {};
  const auto count = static_cast<double>(ranks.raw.size());
  Scores scores;
  const auto add = [&](const char* prefix, const std::vector<double>& list) {
    scores.emplace_back(fmt::format("{}mrr", prefix), mean_reciprocal(list));
    for (const int top : {1, 3, 10}) {
      const auto hits = std::ranges::count_if(list, [&](double rank) { return rank <= top; });
      scores.emplace_back(fmt::format("{}hits_{}", prefix, top), static_cast<double>(hits) / count);
    }
  };
  add("", ranks.filtered);
  scores.emplace_back("mean_rank",
                      std::accumulate(ranks.filtered.begin(), ranks.filtered.end(), 0.0) / count);
  add("raw_", ranks.raw);
  return scores;
}

}  // namespace metafuse
