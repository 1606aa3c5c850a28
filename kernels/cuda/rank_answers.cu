// Warps take the answers in turn, so a row with many is shared out, and those that read it together find it
// in the cache. A warp counts over all columns, and then takes the excluded ones back.
#include "kernels/cuda/operations.h"
#include "kernels/cuda/team.h"
#include "kernels/rank_answers.h"

namespace metafuse::gpu {
namespace {

constexpr int64_t kRankWarpsPerMultiprocessor = 64;

__device__ Standing standing_by_warp(const RankAnswers& op, int64_t edge, int32_t lane) {
  const int32_t row = op.answers.row_of(edge);
  const float* scores = op.scores.row(row - op.first_row);
  const float answer = scores[op.answers.neighbours[edge]];
  int32_t above = 0;
  int32_t tied = 0;
  const auto tally = [&](float score, int32_t weight) {
    above += score > answer ? weight : 0;
    tied += score == answer ? weight : 0;
  };
#pragma unroll 4
  for (int32_t index = lane; index < used_quads(op.scores.columns); index += kWarpLanes) {
    const Quad quad = quads(scores)[index];
    for (int32_t k = 0; k < kQuad; ++k) tally(quad[k], index * kQuad + k < op.scores.columns ? 1 : 0);
  }
  const EdgeRange excluded = op.excluded.edges(row);
  for (int64_t other = excluded.begin + lane; other < excluded.end; other += kWarpLanes) {
    tally(scores[op.excluded.neighbours[other]], -1);
  }
  int32_t counts[] = {above, tied};
  sum_over_team(counts, kWarpLanes);
  return {counts[0], counts[1] - 1};
}

__global__ void rank_warp_per_answer(RankAnswers op, int64_t warps) {
  const auto [warp, lane] = row_and_lane(kWarpLanes);
  if (warp >= warps) return;
  const int64_t* offsets = op.answers.offsets + op.first_row;
  for (int64_t edge = offsets[0] + warp; edge < offsets[op.scores.rows]; edge += warps) {
    const Standing standing = standing_by_warp(op, edge, lane);
    if (lane == 0) op.standings[edge] = standing;
  }
}

}  // namespace

void run(Device& device, const RankAnswers& op) {
  // Only the device knows how many answers these rows have.
  const int64_t warps = std::min(op.standings.size, device.multiprocessors() * kRankWarpsPerMultiprocessor);
  launch(device, rank_warp_per_answer, {warps * kWarpLanes}, op, warps);
}

}  // namespace metafuse::gpu
