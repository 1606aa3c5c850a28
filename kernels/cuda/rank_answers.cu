// The answers and the excluded candidates are scored first. A block then makes the scores of 128 queries by
// 128 candidates in its registers, and counts them against the answers' with integer atomics. Last, each
// answer takes its query's excluded candidates back. Every score is one chain of fmaf over the columns.
#include "kernels/cuda/operations.h"
#include "kernels/cuda/team.h"
#include "kernels/rank_answers.h"

namespace metafuse::gpu {
namespace {

constexpr int32_t kRankTile = 128;
constexpr int32_t kRankStep = 2 * kQuad;  ///< The columns that a block holds at a time.
constexpr int32_t kRankTeam = 16;         ///< The threads that share a tile's query.
constexpr int32_t kRankPatch = 2 * kQuad;

__global__ void score_thread_per_edge(RankAnswers op, Csr edges, float* scores, Standing* standings) {
  const int64_t edge = thread_index();
  if (edge >= edges.offsets[edges.rows]) return;
  const Quad* query = quads(op.queries.row(edges.row_of(edge)));
  const Quad* candidate = quads(op.candidates.row(edges.neighbours[edge]));
  float score = 0;
#pragma unroll 4
  for (int32_t index = 0; index < used_quads(op.queries.columns); ++index) {
    const Quad a = query[index];
    const Quad b = candidate[index];
    for (int32_t k = 0; k < kQuad; ++k) score = fmaf(a[k], b[k], score);
  }
  scores[edge] = score;
  if (standings != nullptr) standings[edge] = {0, -1};  // It will tie with itself.
}

struct RankTileMemory {
  /// Column by column. The spare quad puts the two threads that store a row on different banks.
  using Panel = Quad[kRankStep][kRankTile / kQuad + 1];

  Panel queries[2], candidates[2];
  int64_t answer_offsets[kRankTile + 1];
};

/// A patch is a quad from each half of a tile, so that a team's reads meet no bank twice.
__device__ int32_t place_in_tile(int32_t thread, int32_t nth) {
  return nth / kQuad * (kRankTile / 2) + thread * kQuad + nth % kQuad;
}

__global__ void __launch_bounds__(kBlockThreads, 2)
    count_block_per_tile(RankAnswers op, const float* answer_scores, uint32_t candidate_tiles) {
  static_assert(kBlockThreads == kRankTeam * kRankTeam && kRankTile == kRankTeam * kRankPatch);
  auto& shared = shared_memory<RankTileMemory>();
  const auto thread = static_cast<int32_t>(threadIdx.x);
  const int64_t first_query = int64_t{blockIdx.x / candidate_tiles} * kRankTile;
  const int64_t first_candidate = int64_t{blockIdx.x % candidate_tiles} * kRankTile;
  if (thread <= kRankTile) {
    shared.answer_offsets[thread] = op.answers.offsets[smaller(first_query + thread, op.queries.rows)];
  }

  const int32_t row = thread / 2;
  const int32_t half = thread % 2;
  const Quad* query = quads(op.queries.row(smaller(first_query + row, op.queries.rows - 1))) + half;
  const Quad* candidate =
      quads(op.candidates.row(smaller(first_candidate + row, op.candidates.rows - 1))) + half;
  const auto store = [&](RankTileMemory::Panel& panel, const Quad& values) {
    for (int32_t k = 0; k < kQuad; ++k) panel[half * kQuad + k][row / kQuad][row % kQuad] = values[k];
  };
  const int32_t x = thread % kRankTeam;
  const int32_t y = thread / kRankTeam;
  const auto steps = static_cast<int32_t>(ceil_div(op.queries.columns, kRankStep));
  float scores[kRankPatch][kRankPatch] = {};
  Quad next_query = *query;
  Quad next_candidate = *candidate;
  for (int32_t step = 0; step < steps; ++step) {
    // With two panels in turn, one barrier also keeps the next step's stores from this one's reads.
    RankTileMemory::Panel& queries = shared.queries[step % 2];
    RankTileMemory::Panel& candidates = shared.candidates[step % 2];
    store(queries, next_query);
    store(candidates, next_candidate);
    __syncthreads();
    if (step + 1 < steps) {
      next_query = *(query += 2);
      next_candidate = *(candidate += 2);
    }
#pragma unroll
    for (int32_t k = 0; k < kRankStep; ++k) {
      const Quad a[] = {queries[k][y], queries[k][y + kRankTeam]};
      const Quad b[] = {candidates[k][x], candidates[k][x + kRankTeam]};
      for (int32_t i = 0; i < kRankPatch; ++i) {
        for (int32_t j = 0; j < kRankPatch; ++j) {
          scores[i][j] = fmaf(a[i / kQuad][i % kQuad], b[j / kQuad][j % kQuad], scores[i][j]);
        }
      }
    }
  }

  for (int32_t j = 0; j < kRankPatch; ++j) {
    if (first_candidate + place_in_tile(x, j) < op.candidates.rows) continue;
    for (auto& of_query : scores) of_query[j] = -INFINITY;
  }
  constexpr int32_t kTied = 1 << 16;  // Both counts travel in one word.
#pragma unroll
  for (int32_t i = 0; i < kRankPatch; ++i) {
    const int64_t* offsets = &shared.answer_offsets[place_in_tile(y, i)];
    for (int64_t edge = offsets[0]; edge < offsets[1]; ++edge) {
      const float answer = answer_scores[edge];
      int32_t counts[] = {0};
      for (const float score : scores[i])
        counts[0] += (score > answer ? 1 : 0) + (score == answer ? kTied : 0);
      sum_over_team(counts, kRankTeam);
      if (x == 0 && counts[0] % kTied != 0) atomicAdd(&op.raw[edge].above, counts[0] % kTied);
      if (x == 0 && counts[0] >= kTied) atomicAdd(&op.raw[edge].tied, counts[0] / kTied);
    }
  }
}

__global__ void filter_team_per_answer(RankAnswers op, const float* answer_scores,
                                       const float* excluded_scores) {
  const auto [edge, lane] = row_and_lane(kRankTeam);
  if (edge >= op.answers.offsets[op.answers.rows]) return;
  const float answer = answer_scores[edge];
  const EdgeRange excluded = op.excluded.edges(op.answers.row_of(edge));
  int32_t counts[] = {0, 0};
  for (int64_t other = excluded.begin + lane; other < excluded.end; other += kRankTeam) {
    const float score = excluded_scores[other];
    counts[0] += score > answer ? 1 : 0;
    counts[1] += score == answer && op.excluded.neighbours[other] != op.answers.neighbours[edge] ? 1 : 0;
  }
  sum_over_team(counts, kRankTeam);
  if (lane == 0) op.filtered[edge] = {op.raw[edge].above - counts[0], op.raw[edge].tied - counts[1]};
}

}  // namespace

void run(Device& device, const RankAnswers& op) {
  const int64_t answers = op.answers.neighbours.size;
  const int64_t excluded = op.excluded.neighbours.size;
  if (answers == 0) return;
  auto* answer_scores = device.scratch<float>(answers);
  auto* excluded_scores = device.scratch<float>(excluded);
  launch(device, score_thread_per_edge, {answers}, op, op.answers, answer_scores, op.raw.data);
  launch(device, score_thread_per_edge, {excluded}, op, op.excluded, excluded_scores, nullptr);
  const int64_t candidate_tiles = ceil_div(op.candidates.rows, kRankTile);
  launch(device, count_block_per_tile,
         {ceil_div(op.queries.rows, kRankTile) * candidate_tiles * kBlockThreads}, op, answer_scores,
         static_cast<uint32_t>(candidate_tiles));
  launch(device, filter_team_per_answer, {answers * kRankTeam}, op, answer_scores, excluded_scores);
}

}  // namespace metafuse::gpu
