// Stable sorts by tail, head and relation put the edges in the order of `by_pair`, and a scan numbers the
// pairs. Two more sorts turn those lists round.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/scan.h"
#include "kernels/plan_messages.h"
#include "kernels/scan.h"

namespace metafuse::gpu {
namespace {

enum class TriplePart : std::uint8_t { tail, head, relation };

/// The tail is sorted by first, so that is when `order` is filled.
__global__ void take_keys_thread_per_edge(View<const Triple> edges, TriplePart part, int32_t* keys,
                                          int32_t* order) {
  const int64_t index = thread_index();
  if (index >= edges.size) return;
  if (part == TriplePart::tail) {
    order[index] = static_cast<int32_t>(index);
    keys[index] = edges[index].tail;
  } else {
    keys[index] = part == TriplePart::head ? edges[order[index]].head : edges[order[index]].relation;
  }
}

__global__ void mark_pairs_thread_per_edge(View<const Triple> edges, const int32_t* order, int64_t* marks) {
  const int64_t index = thread_index();
  if (index > edges.size) return;
  bool starts_pair = index < edges.size;
  if (starts_pair && index > 0) {
    const Triple edge = edges[order[index]];
    const Triple previous = edges[order[index - 1]];
    starts_pair = edge.relation != previous.relation || edge.head != previous.head;
  }
  marks[index] = starts_pair ? 1 : 0;
}

/// One end's nodes, each beside a pair, as many as there are edges.
struct PairsAtNodes {
  SortBuffers nodes, pairs;
};

struct SortedEdges {
  const int32_t *order, *relations;
  const int64_t* pairs_before;  ///< For each edge, and one more.
};

__global__ void list_pairs_thread_per_entry(PlanMessages op, SortedEdges sorted, PairsAtNodes sources,
                                            PairsAtNodes targets) {
  const int64_t index = thread_index();
  const int64_t count = op.edges.size;
  if (index < op.pairs.offsets.size) {
    op.pairs.offsets[index] = sorted.pairs_before[count_below({sorted.relations, count}, index)];
  }
  const bool is_spare = index >= sorted.pairs_before[count];
  if (is_spare && index < op.by_pair.offsets.size) op.by_pair.offsets[index] = count;
  if (index >= count) return;

  const Triple edge = op.edges[sorted.order[index]];
  const auto pair = static_cast<int32_t>(sorted.pairs_before[index + 1] - 1);
  op.by_pair.neighbours[index] = edge.tail;
  targets.nodes.current[index] = edge.tail;
  targets.pairs.current[index] = pair;
  sources.pairs.current[index] = static_cast<int32_t>(index);
  if (is_spare) sources.nodes.current[index] = op.by_source.rows();  // It sorts last.
  if (sorted.pairs_before[index] > pair) return;
  op.pairs.neighbours[pair] = edge.head;
  op.pair_relations[pair] = edge.relation;
  op.by_pair.offsets[pair] = index;
  sources.nodes.current[pair] = edge.head;
}

__device__ void write_list_entry(const CsrArrays& list, const PairsAtNodes& sorted, int64_t count) {
  const int64_t index = thread_index();
  if (index < list.offsets.size) list.offsets[index] = count_below({sorted.nodes.current, count}, index);
  if (index < count && sorted.nodes.current[index] < list.rows()) {
    list.neighbours[index] = sorted.pairs.current[index];
  }
}

__global__ void write_lists_thread_per_entry(PlanMessages op, PairsAtNodes sources, PairsAtNodes targets) {
  write_list_entry(op.by_source, sources, op.edges.size);
  write_list_entry(op.by_target, targets, op.edges.size);
}

__global__ void write_scales_thread_per_edge(PlanMessages op, const int32_t* sorted_relations,
                                             const int32_t* sorted_targets) {
  const int64_t index = thread_index();
  if (index >= op.edges.size) return;
  op.by_pair_scales[index] = op.scale(sorted_relations[index], op.by_pair.neighbours[index]);
  op.by_target_scales[index] =
      op.scale(op.pair_relations[op.by_target.neighbours[index]], sorted_targets[index]);
}

}  // namespace

void run(Device& device, const PlanMessages& op) {
  const int64_t count = op.edges.size;
  const auto buffers = [&] {
    return SortBuffers{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  };
  SortBuffers keys = buffers();
  SortBuffers order = buffers();
  const auto sort_by = [&](TriplePart part, int32_t bound) {
    launch(device, take_keys_thread_per_edge, {count}, op.edges, part, keys.current, order.current);
    sort_pairs(device, keys, order, count, bound);
  };
  sort_by(TriplePart::tail, op.by_target.rows());
  sort_by(TriplePart::head, op.by_source.rows());
  sort_by(TriplePart::relation, op.pairs.rows());

  const View<int64_t> marks{device.scratch<int64_t>(count + 1), count + 1};
  launch(device, mark_pairs_thread_per_edge, {marks.size}, op.edges, order.current, marks.data);
  run(device, ExclusiveScan{marks});

  // The order is not needed once the pairs are listed, so the next sorts may use both its buffers.
  PairsAtNodes sources{{keys.spare, order.current}, buffers()};
  PairsAtNodes targets{{order.spare, device.scratch<int32_t>(count)}, buffers()};
  launch(device, list_pairs_thread_per_entry, {std::max(op.by_pair.offsets.size, op.pairs.offsets.size)}, op,
         SortedEdges{order.current, keys.current, marks.data}, sources, targets);
  sort_pairs(device, sources.nodes, sources.pairs, count, int64_t{op.by_source.rows()} + 1);
  sort_pairs(device, targets.nodes, targets.pairs, count, op.by_target.rows());
  launch(device, write_lists_thread_per_entry,
         {std::max({count, op.by_source.offsets.size, op.by_target.offsets.size})}, op, sources, targets);
  launch(device, write_scales_thread_per_edge, {count}, op, keys.current, targets.nodes.current);
}

}  // namespace metafuse::gpu
