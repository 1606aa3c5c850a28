#include "kernels/cuda/launch.h"
#include "kernels/cuda/piece_plan.h"
#include "kernels/cuda/scan.h"

namespace metafuse::gpu {
namespace {

/// Empty pieces sort last, so that they leave no idle lanes among the others.
__global__ void key_pieces_thread_per_piece(Csr edges, int32_t* first_neighbours, int32_t* pieces) {
  const int64_t index = thread_index();
  if (index >= edges.piece_count()) return;
  const EdgeRange range = edges.piece(index).edges;
  first_neighbours[index] = range.empty() ? edges.columns : edges.neighbours[range.begin];
  pieces[index] = static_cast<int32_t>(index);
}

__global__ void list_visits_thread_per_piece(Csr edges, const int32_t* pieces, PieceVisit* visits) {
  const int64_t turn = thread_index();
  if (turn >= edges.piece_count()) return;
  visits[turn] = {pieces[turn], edges.row_of(int64_t{pieces[turn]} * edges.piece_edges)};
}

Allocation sorted_visits(Device& device, const Csr& edges) {
  const int64_t count = edges.piece_count();
  Allocation visits = device.allocate(count * sizeof(PieceVisit));
  // The capture will not come here, so it must find the operation's scratch memory as if this had not run.
  Scratch own;
  const UsingScratch using_own(device, own);
  SortBuffers keys{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  SortBuffers pieces{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  launch(device, key_pieces_thread_per_piece, {count}, edges, keys.current, pieces.current);
  sort_pairs(device, keys, pieces, count, int64_t{edges.columns} + 1);
  launch(device, list_visits_thread_per_piece, {count}, edges, pieces.current,
         static_cast<PieceVisit*>(visits.get()));
  return visits;
}

}  // namespace

PiecePlan plan_pieces(Device& device, const Csr& edges) {
  if (edges.piece_count() == 0) return {};
  Scratch& scratch = device.current_scratch();
  const Scratch::PlanKey key{edges.offsets, edges.rows, edges.piece_count()};
  if (scratch.makes_plans && !scratch.plans.contains(key)) {
    Allocation visits = sorted_visits(device, edges);
    scratch.plans.emplace(key, std::move(visits));
  }
  const auto found = scratch.plans.find(key);
  return {found == scratch.plans.end() ? nullptr : static_cast<const PieceVisit*>(found->second.get())};
}

}  // namespace metafuse::gpu
