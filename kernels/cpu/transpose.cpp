// A counting sort, which keeps each column's rows in order.
#include "kernels/transpose.h"

#include <numeric>

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& /*context*/, const Transpose& op) {
  const Csr& edges = op.edges;
  int64_t* ends = op.offsets.data;
  std::fill_n(ends, op.offsets.size, 0);
  for (int64_t edge = 0; edge < edges.neighbours.size; ++edge) ++ends[edges.neighbours[edge]];
  std::partial_sum(ends, ends + op.offsets.size, ends);
  // Filling from the back moves each list's end down to its start.
  for (int32_t row = edges.rows - 1; row >= 0; --row) {
    const EdgeRange range = edges.edges(row);
    for (int64_t edge = range.begin; edge < range.end; ++edge) {
      op.neighbours[--ends[edges.neighbours[edge]]] = row;
    }
  }
}

}  // namespace metafuse::cpu
