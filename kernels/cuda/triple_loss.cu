// A triple asks two queries: its head and relation ask for a tail, and its tail and relation for a head.
// A team scores one query's candidates, and sums them by their gradients while they are in its registers.
// Every term of a row's gradient is then a weight times the product of two rows. A stable sort brings a row's
// terms together, and one sweep adds them, for the relations and the entities.
#include "kernels/cuda/column_sums.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/scan.h"
#include "kernels/cuda/sweep.h"
#include "kernels/cuda/team.h"
#include "kernels/triple_loss.h"

namespace metafuse::gpu {
namespace {

struct GradientTerm {
  const float *left, *right;
  float weight;
};

/// A triple's terms are those of its corruptions, its true tail, and each query's entity and relation.
constexpr int32_t kTermsBesideCorruptions = 5;

struct TripleTerms {
  int32_t corruptions_each;
  Matrix<float> candidate_sums;  ///< A row for each query.
  GradientTerm* terms;
  int32_t *owners, *numbers;  ///< Of each term. The relations own the first rows, and the entities the rest.
  float* query_losses;
};

/// A lane holds every team_size-th quad of a stretch of a row. A row of more than 512 columns has several
/// teams, each of which takes the whole of a dot product, so that none waits for another.
constexpr int32_t kStretchQuads = 4;
using Stretch = Floats<kStretchQuads * kQuad>;

struct StretchTeams {
  int32_t quads, team_size, teams;

  MF_HOST_DEVICE int32_t lanes() const { return teams * team_size; }
  __device__ int32_t quad(int32_t lane, int32_t nth) const {
    return (lane & -team_size) * kStretchQuads + nth * team_size + (lane & (team_size - 1));
  }

  __device__ Stretch load(const float* row, int32_t lane) const {
    Stretch values;
    for (int32_t n = 0; n < kStretchQuads; ++n) {
      const Quad loaded = quad(lane, n) < quads ? Quad(gpu::quads(row)[quad(lane, n)]) : Quad{};
      for (int32_t k = 0; k < kQuad; ++k) values[n * kQuad + k] = loaded[k];
    }
    return values;
  }

  __device__ void store(float* row, int32_t lane, const Stretch& values) const {
    for (int32_t n = 0; n < kStretchQuads; ++n) {
      Quad stored;
      for (int32_t k = 0; k < kQuad; ++k) stored[k] = values[n * kQuad + k];
      if (quad(lane, n) < quads) gpu::quads(row)[quad(lane, n)] = stored;
    }
  }

  /// Over the quads that this lane's counterparts in the row's other teams hold.
  __device__ float score_for_other_teams(const float* a, const float* b, const float* c, int32_t lane) const {
    float sum = 0;
#pragma unroll 1
    for (int32_t index = lane % kWarpLanes; index < quads; index += kWarpLanes) {
      if (index / (kStretchQuads * kWarpLanes) == lane / kWarpLanes) continue;
      sum += (Quad(gpu::quads(a)[index]) * Quad(gpu::quads(b)[index])).dot(Quad(gpu::quads(c)[index]));
    }
    return sum;
  }
};

StretchTeams stretch_teams_for(int32_t columns) {
  const int32_t quad_count = used_quads(columns);
  const auto lanes = static_cast<uint32_t>(ceil_div(quad_count, kStretchQuads));
  const auto size = std::min(kWarpLanes, static_cast<int32_t>(std::bit_ceil(lanes)));
  return {quad_count, size, static_cast<int32_t>(ceil_div(lanes, size))};
}

__global__ void __launch_bounds__(kBlockThreads, 2)
    score_team_per_query(TripleLoss op, StretchTeams teams, TripleTerms out) {
  const auto [query, lane] = row_and_lane(teams.lanes());
  if (query >= out.candidate_sums.rows) return;
  const bool asks_head = query % 2 != 0;
  const Triple triple = op.triples[query / 2];
  const int32_t known = asks_head ? triple.tail : triple.head;
  const float* known_row = op.entities.row(known);
  const float* relation_row = op.relations.row(triple.relation);
  const int32_t each = out.corruptions_each;
  const int32_t* corruptions = op.corruptions.data + query / 2 * each;
  const auto first_entity = static_cast<int32_t>(op.relations.rows);
  const auto list_term = [&, first = static_cast<int32_t>(query / 2) * (each + kTermsBesideCorruptions),
                          lists = lane == 0](int32_t index, int32_t owner, GradientTerm term) {
    if (!lists) return;
    out.terms[first + index] = term;
    out.owners[first + index] = owner;
    out.numbers[first + index] = first + index;
  };
  // Candidate `each` is the true tail. Returns one past that where the query has no more.
  const auto next_candidate = [&](int32_t index) {
    while (index < each && (corruptions[index] < 0) != asks_head) ++index;
    return index == each && asks_head ? each + 1 : index;
  };
  const auto entity_of = [&](int32_t index) {
    if (index >= each) return triple.tail;
    return asks_head ? ~corruptions[index] : corruptions[index];
  };

  int32_t index = next_candidate(0);
  Stretch ahead = teams.load(op.entities.row(entity_of(index)), lane);
  const Stretch asked = teams.load(known_row, lane) * teams.load(relation_row, lane);
  const float scale = 1 / static_cast<float>(op.triples.size + op.corruptions.size);
  Stretch sum{};
  float loss = 0;
  while (index <= each) {
    const Stretch candidate = ahead;
    const int32_t next = next_candidate(index + 1);
    if (next <= each) ahead = teams.load(op.entities.row(entity_of(next)), lane);
    float score[] = {asked.dot(candidate)};
    if (teams.teams > 1) {
      score[0] +=
          teams.score_for_other_teams(known_row, relation_row, op.entities.row(entity_of(index)), lane);
    }
    sum_over_team(score, teams.team_size);
    const float sign = index == each ? -1 : 1;
    loss += softplus(sign * score[0]);
    const float weight = sign * scale * sigmoid(sign * score[0]);
    sum.add(weight, candidate);
    list_term(index, first_entity + entity_of(index), {known_row, relation_row, weight});
    index = next;
  }
  float* sum_row = out.candidate_sums.row(query);
  teams.store(sum_row, lane, sum);
  list_term(each + (asks_head ? 3 : 1), first_entity + known, {sum_row, relation_row, 1});
  list_term(each + (asks_head ? 4 : 2), triple.relation, {sum_row, known_row, 1});
  if (lane == 0) out.query_losses[query] = loss * scale;
}

/// A lane owns four columns.
struct TermSweep {
  struct Job {
    TripleLoss op;
    const GradientTerm* terms;
    float* penalties;  ///< Each lane's part of the loss.
  };

  struct Edge {
    Quad left, right;
    float weight;
  };

  struct Sum {
    Quad total;

    __device__ void merge(const Sum& later) { total += later.total; }
  };

  const Job& job;
  int32_t owner, lane;

  __device__ Edge load(int32_t number) const {
    const GradientTerm term = job.terms[number];
    return {quads(term.left)[lane], quads(term.right)[lane], term.weight};
  }

  __device__ static void add(Sum& sum, const EdgeGroup<Edge>& group) {
    for (int32_t k = 0; k < kGroupEdges; ++k) {
      sum.total.add(k < group.size ? group.edges[k].weight : 0, group.edges[k].left * group.edges[k].right);
    }
  }

  __device__ void finish(const Sum& sum) const {
    const TripleLoss& op = job.op;
    const bool is_relation = owner < op.relations.rows;
    const int64_t offset = (is_relation ? owner : owner - op.relations.rows) * op.entities.stride();
    const int64_t rows_in_use = is_relation ? op.relations.rows : *op.entity_count;
    const float factor = op.penalty / static_cast<float>(rows_in_use * op.entities.columns);
    const Quad own = quads((is_relation ? op.relations.data : op.entities.data) + offset)[lane];
    Quad gradient = sum.total;
    gradient.add(2 * factor, own);
    quads((is_relation ? op.d_relations.data : op.d_entities.data) + offset)[lane] = gradient;
    job.penalties[int64_t{owner} * used_quads(op.entities.columns) + lane] = factor * own.dot(own);
  }
};

struct TripleLossParts {
  using Total = float;

  const float* parts;
  float* loss;

  __device__ float term(int64_t row, int32_t /*column*/) const { return parts[row]; }
  __device__ void finish(int32_t /*column*/, float total) const { *loss = total; }
};

}  // namespace

void run(Device& device, const TripleLoss& op) {
  constexpr int32_t kPieceTerms = 64;
  const int64_t count = op.corruptions.size + op.triples.size * kTermsBesideCorruptions;
  const int64_t owner_count = op.relations.rows + op.entities.rows;
  if (std::max(count, owner_count) > INT32_MAX) {
    throw std::length_error("a step has too many triples and corruptions for the GPU");
  }
  const int64_t queries = 2 * op.triples.size;
  const int32_t width = op.entities.columns;
  const int64_t part_count = queries + owner_count * used_quads(width);
  auto* loss_parts = device.scratch<float>(part_count);
  SortBuffers owners{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  SortBuffers numbers{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  const TripleTerms terms{static_cast<int32_t>(op.corruptions.size / op.triples.size),
                          {device.scratch<float>(queries * padded(width)), queries, width},
                          device.scratch<GradientTerm>(count),
                          owners.current,
                          numbers.current,
                          loss_parts};
  const StretchTeams teams = stretch_teams_for(width);
  launch(device, score_team_per_query, {queries * teams.lanes()}, op, teams, terms);

  sort_pairs(device, owners, numbers, count, owner_count);
  const View<int64_t> offsets{device.scratch<int64_t>(owner_count + 1), owner_count + 1};
  find_offsets(device, {owners.current, count}, offsets);
  const Csr by_owner{static_cast<int32_t>(owner_count),
                     static_cast<int32_t>(count),
                     offsets.data,
                     {numbers.current, count},
                     kPieceTerms};
  run_sweeps<TermSweep>(device, {{by_owner, used_quads(width), {op, terms.terms, loss_parts + queries}}});
  run_column_sums<TripleLossParts>(device,
                                   {{.terms = {loss_parts, op.loss}, .rows = part_count, .columns = 1}});
}

}  // namespace metafuse::gpu
