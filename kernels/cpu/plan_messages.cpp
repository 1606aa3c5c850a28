// Stable counting sorts, by the least significant key first.
#include "kernels/plan_messages.h"

#include <numeric>

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {
namespace {

/// Calls place(item, position) so that items go by key and then in order, and leaves each key's start.
template <class Key, class Place>
void group_by(int64_t items, const Key& key, View<int64_t> offsets, const Place& place) {
  std::fill_n(offsets.data, offsets.size, 0);
  for (int64_t item = 0; item < items; ++item) ++offsets[key(item)];
  std::partial_sum(offsets.data, offsets.data + offsets.size, offsets.data);
  for (int64_t item = items - 1; item >= 0; --item) place(item, --offsets[key(item)]);
}

}  // namespace

void execute(Context& context, const PlanMessages& op) {
  const int64_t count = op.edges.size;
  const auto sort = [&](const Triple* from, int32_t Triple::* key, View<int64_t> offsets, Triple* to) {
    group_by(
        count, [&](int64_t edge) { return from[edge].*key; }, offsets,
        [&](int64_t edge, int64_t position) { to[position] = from[edge]; });
  };
  auto* sorted = context.scratch<Triple>(count);
  auto* halfway = context.scratch<Triple>(count);
  sort(op.edges.data, &Triple::tail, op.by_target.offsets, sorted);
  sort(sorted, &Triple::head, op.by_source.offsets, halfway);
  sort(halfway, &Triple::relation, op.pairs.offsets, sorted);

  auto* pair_of = context.scratch<int32_t>(count);
  int32_t pairs = 0;
  for (int32_t relation = 0; relation < op.pairs.rows(); ++relation) {
    const EdgeRange edges{std::exchange(op.pairs.offsets[relation], pairs), op.pairs.offsets[relation + 1]};
    for (int64_t edge = edges.begin; edge < edges.end; ++edge) {
      if (edge == edges.begin || sorted[edge].head != sorted[edge - 1].head) {
        op.pairs.neighbours[pairs] = sorted[edge].head;
        op.pair_relations[pairs] = relation;
        op.by_pair.offsets[pairs++] = edge;
      }
      op.by_pair.neighbours[edge] = sorted[edge].tail;
      pair_of[edge] = pairs - 1;
    }
  }
  op.pairs.offsets[op.pairs.rows()] = pairs;
  std::fill(op.by_pair.offsets.data + pairs, op.by_pair.offsets.data + op.by_pair.offsets.size, count);

  group_by(
      pairs, [&](int64_t pair) { return op.pairs.neighbours[pair]; }, op.by_source.offsets,
      [&](int64_t pair, int64_t position) {
        op.by_source.neighbours[position] = static_cast<int32_t>(pair);
      });
  auto* places = context.scratch<int32_t>(count);
  group_by(
      count, [&](int64_t edge) { return sorted[edge].tail; }, op.by_target.offsets,
      [&](int64_t edge, int64_t position) {
        op.by_target.neighbours[position] = pair_of[edge];
        places[edge] = static_cast<int32_t>(position);
      });
  context.for_ranges(count, 4096, [&](Range edges) {
    for (int64_t edge = edges.begin; edge < edges.end; ++edge) {
      op.by_target_scales[places[edge]] = op.by_pair_scales[edge] =
          op.scale(sorted[edge].relation, sorted[edge].tail);
    }
  });
}

}  // namespace metafuse::cpu
