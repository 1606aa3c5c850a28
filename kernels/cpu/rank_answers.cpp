#include "kernels/rank_answers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rank_answers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {
namespace {

Standing standing_of(const RankAnswers& op, int64_t row, const float* scores, float answer) {
  int64_t above = 0;
  int64_t tied = -1;
  const auto tally = [&](float score, int64_t sign) {
    above += score > answer ? sign : 0;
    tied += score == answer ? sign : 0;
  };
  int64_t column = 0;
  for (; column + kLanes <= op.scores.columns; column += kLanes) {
    const Value candidates = load(scores + column);
    above += static_cast<int64_t>(hn::CountTrue(FloatTag(), candidates > answer));
    tied += static_cast<int64_t>(hn::CountTrue(FloatTag(), hn::Eq(candidates.lanes, Value(answer).lanes)));
  }
  for (; column < op.scores.columns; ++column) tally(scores[column], 1);
  const EdgeRange excluded = op.excluded.edges(row);
  for (int64_t edge = excluded.begin; edge < excluded.end; ++edge)
    tally(scores[op.excluded.neighbours[edge]], -1);
  return {static_cast<int32_t>(above), static_cast<int32_t>(tied)};
}

}  // namespace

void execute(Context& context, const RankAnswers& op) {
  context.for_ranges(op.scores.rows, 4, [&](Range rows) {
    for (int64_t row = op.first_row + rows.begin; row < op.first_row + rows.end; ++row) {
      const float* scores = op.scores.row(row - op.first_row);
      const EdgeRange answers = op.answers.edges(row);
      for (int64_t edge = answers.begin; edge < answers.end; ++edge) {
        op.standings[edge] = standing_of(op, row, scores, scores[op.answers.neighbours[edge]]);
      }
    }
  });
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
