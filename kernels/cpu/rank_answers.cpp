// A block of queries meets the candidates a few panels at a time, and is counted while its scores are in the
// cache.
#include "kernels/rank_answers.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rank_answers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/product.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kQueriesPerBlock = 16 * kTileRows;
constexpr int64_t kCandidatesPerRound = 128;
constexpr int64_t kPanelsPerRound = kCandidatesPerRound / kPanel;

/// Each panel holds kPanel candidates as columns. Those past the last are NaN, which neither beats nor ties.
Matrix<float> panels_of(Context& context, Matrix<const float> candidates) {
  const int64_t count = ceil_div(candidates.rows, kCandidatesPerRound) * kPanelsPerRound;
  const Matrix<float> panels = context.scratch_rows(count * candidates.columns, kPanel);
  context.for_ranges(count, 8, [&](Range range) {
    for (int64_t candidate = range.begin * kPanel; candidate < range.end * kPanel; ++candidate) {
      float* column = panels.row(candidate / kPanel * candidates.columns) + candidate % kPanel;
      for (int64_t k = 0; k < candidates.columns; ++k) {
        column[k * kPanel] = candidate < candidates.rows ? candidates.row(candidate)[k]
                                                         : std::numeric_limits<float>::quiet_NaN();
      }
    }
  });
  return panels;
}

/// With the very roundings of multiply_tile.
float score_of(const float* query, const float* candidate, int64_t columns) {
  Value sum;
  for (int64_t k = 0; k < columns; ++k) sum = multiply_add(query[k], candidate[k], sum);
  return hn::GetLane(sum.lanes);
}

/// One query's scores in a round, which lie in a row of each panel's tile.
struct RoundScores {
  const float* first;

  const float* at(int64_t candidate) const {
    return first + candidate / kPanel * kQueriesPerBlock * kPanel + candidate % kPanel;
  }

  HWY_INLINE void count(float answer, Standing& standing) const {
    Value above;
    Value tied;
    for (int64_t candidate = 0; candidate < kCandidatesPerRound; candidate += kLanes) {
      const Value scores = load(at(candidate));
      above = above + where(scores > answer, 1.0F);
      tied = tied + where(hn::Eq(scores.lanes, Value(answer).lanes), 1.0F);
    }
    const auto both = static_cast<int32_t>(sum_of_lanes(multiply_add(tied, 256.0F, above)));
    standing.above += both % 256;
    standing.tied += both / 256;
  }
};

void rank_block(const RankAnswers& op, Range queries, Matrix<const float> panels, float* answer_scores,
                Matrix<float> tiles) {
  const int32_t width = op.queries.columns;
  int64_t next_excluded[kQueriesPerBlock];
  for (int64_t query = queries.begin; query < queries.end; ++query) {
    next_excluded[query - queries.begin] = op.excluded.offsets[query];
    for (int64_t edge = op.answers.offsets[query]; edge < op.answers.offsets[query + 1]; ++edge) {
      answer_scores[edge] =
          score_of(op.queries.row(query), op.candidates.row(op.answers.neighbours[edge]), width);
      op.raw[edge] = {0, -1};
      op.filtered[edge] = {};
    }
  }
  const LeftFactor asking = LeftFactor::plain(op.queries).from(queries.begin, 0);
  for (int64_t first = 0; first < op.candidates.rows; first += kCandidatesPerRound) {
    for (int64_t panel = 0; panel < kPanelsPerRound; ++panel) {
      multiply(asking, panels.slice((first / kPanel + panel) * width, width), nullptr,
               tiles.slice(panel * kQueriesPerBlock, queries.size()), Write::assign, nullptr);
    }
    for (int64_t query = queries.begin; query < queries.end; ++query) {
      const RoundScores scores{tiles.row(query - queries.begin)};
      const EdgeRange answers = op.answers.edges(query);
      for (int64_t edge = answers.begin; edge < answers.end; ++edge)
        scores.count(answer_scores[edge], op.raw[edge]);
      for (int64_t& next = next_excluded[query - queries.begin];
           next < op.excluded.offsets[query + 1] &&
           op.excluded.neighbours[next] < first + kCandidatesPerRound;
           ++next) {
        const int32_t excluded = op.excluded.neighbours[next];
        const float score = *scores.at(excluded - first);
        for (int64_t edge = answers.begin; edge < answers.end; ++edge) {
          op.filtered[edge].above -= score > answer_scores[edge] ? 1 : 0;
          op.filtered[edge].tied -=
              score == answer_scores[edge] && excluded != op.answers.neighbours[edge] ? 1 : 0;
        }
      }
    }
  }
  for (int64_t edge = op.answers.offsets[queries.begin]; edge < op.answers.offsets[queries.end]; ++edge) {
    op.filtered[edge].above += op.raw[edge].above;
    op.filtered[edge].tied += op.raw[edge].tied;
  }
}

}  // namespace

void execute(Context& context, const RankAnswers& op) {
  const Matrix<float> panels = panels_of(context, op.candidates);
  float* answer_scores = context.scratch(op.raw.size);
  constexpr int64_t kTileRowsPerWorker = kPanelsPerRound * kQueriesPerBlock;
  const Matrix<float> tiles = context.scratch_rows(context.threads() * kTileRowsPerWorker, kPanel);
  context.parallel_for(ceil_div(op.queries.rows, kQueriesPerBlock), [&](int64_t block, int worker) {
    rank_block(op, {block * kQueriesPerBlock, std::min(op.queries.rows, (block + 1) * kQueriesPerBlock)},
               panels, answer_scores, tiles.slice(worker * kTileRowsPerWorker, kTileRowsPerWorker));
  });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
