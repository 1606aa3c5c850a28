#include "kernels/sample_triples.h"

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& context, const SampleTriples& op) {
  const RandomWords keys = op.keys();
  auto* before = context.scratch<int64_t>(op.numbers.size + 1);
  std::fill_n(before, op.numbers.size, 0);
  for (int64_t index = 0; index < op.sample.size; ++index) {
    const Triple triple = op.triples[op.drawn(keys, index)];
    before[triple.head] = before[triple.tail] = 1;
  }
  int32_t count = 0;
  for (int32_t entity = 0; entity < op.numbers.size; ++entity) {
    const bool in_step = std::exchange(before[entity], count) != 0;
    op.numbers[entity] = in_step ? count : kNoRow;
    if (in_step) op.entities[count++] = entity;
  }
  before[op.numbers.size] = *op.entity_count = count;
  std::fill(op.entities.data + count, op.entities.data + op.entities.size, kNoRow);
  context.for_ranges(op.sample.size, 1024, [&](Range range) {
    for (int64_t index = range.begin; index < range.end; ++index) op.write_triple(keys, index, before);
  });
}

}  // namespace metafuse::cpu
