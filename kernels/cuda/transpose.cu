// A stable sort of the edges by column leaves each column's rows ascending.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/scan.h"
#include "kernels/transpose.h"

namespace metafuse::gpu {
namespace {

__global__ void list_pairs_thread_per_edge(Csr edges, int32_t* columns, int32_t* rows) {
  const int64_t edge = thread_index();
  if (edge >= edges.neighbours.size) return;
  columns[edge] = edges.neighbours[edge];
  rows[edge] = edges.row_of(edge);
}

__global__ void find_offsets_thread_per_column(View<const int32_t> sorted_columns, View<int64_t> offsets) {
  const int64_t column = thread_index();
  if (column < offsets.size) offsets[column] = count_below(sorted_columns, column);
}

}  // namespace

void find_offsets(Device& device, View<const int32_t> sorted, View<int64_t> offsets) {
  launch(device, find_offsets_thread_per_column, {offsets.size}, sorted, offsets);
}

void run(Device& device, const Transpose& op) {
  const int64_t count = op.edges.neighbours.size;
  SortBuffers columns{device.scratch<int32_t>(count), device.scratch<int32_t>(count)};
  SortBuffers rows{op.neighbours.data, device.scratch<int32_t>(count)};
  launch(device, list_pairs_thread_per_edge, {count}, op.edges, columns.current, rows.current);
  sort_pairs(device, columns, rows, count, op.edges.columns);
  if (rows.current != op.neighbours.data)
    device.copy(op.neighbours.data, rows.current, count * sizeof(int32_t));
  find_offsets(device, {columns.current, count}, op.offsets);
}

}  // namespace metafuse::gpu
