// The drawn triples mark their entities, and a scan of the marks numbers them.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/sample_triples.h"
#include "kernels/scan.h"

namespace metafuse::gpu {
namespace {

/// Threads that meet at an entity store the same value.
__global__ void mark_entities_thread_per_triple(SampleTriples op, int64_t* marks) {
  if (thread_index() >= op.sample.size) return;
  const Triple triple = op.triples[op.drawn(op.keys(), thread_index())];
  marks[triple.head] = 1;
  marks[triple.tail] = 1;
}

__global__ void write_sample_thread_per_entry(SampleTriples op, const int64_t* before) {
  const int64_t index = thread_index();
  const int64_t count = before[op.numbers.size];
  if (index == 0) *op.entity_count = static_cast<int32_t>(count);
  if (index < op.numbers.size) {
    const bool is_drawn = before[index + 1] > before[index];
    op.numbers[index] = is_drawn ? static_cast<int32_t>(before[index]) : kNoRow;
    if (is_drawn) op.entities[before[index]] = static_cast<int32_t>(index);
  }
  if (index >= count && index < op.entities.size) op.entities[index] = kNoRow;
  if (index < op.sample.size) op.write_triple(op.keys(), index, before);
}

}  // namespace

void run(Device& device, const SampleTriples& op) {
  const View<int64_t> marks{device.scratch<int64_t>(op.numbers.size + 1), op.numbers.size + 1};
  device.zero(marks.data, marks.size * sizeof(int64_t));
  launch(device, mark_entities_thread_per_triple, {op.sample.size}, op, marks.data);
  run(device, ExclusiveScan{marks});
  launch(device, write_sample_thread_per_entry, {std::max({marks.size, op.entities.size, op.sample.size})},
         op, marks.data);
}

}  // namespace metafuse::gpu
