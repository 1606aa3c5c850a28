#include "engine/graph/device_csr.h"

#include <cmath>

#include "kernels/transpose.h"

namespace metafuse {

DeviceCsr::DeviceCsr(Backend& backend, const SparseMatrix& matrix)
    : DeviceCsr(backend, matrix.columns, Buffer<int64_t>(backend, matrix.offsets),
                Buffer<int32_t>(backend, matrix.indices)) {}

DeviceCsr::DeviceCsr(Backend& backend, int32_t columns, Buffer<int64_t> offsets, Buffer<int32_t> neighbours)
    : offsets_(std::move(offsets)),
      neighbours_(std::move(neighbours)),
      view_{static_cast<int32_t>(offsets_.size() - 1), columns, offsets_.data(), neighbours_} {
  const std::vector<int64_t> starts = download(backend, offsets_.view());
  int64_t longest = 0;
  for (int32_t row = 0; row < view_.rows; ++row) {
    longest = std::max(longest, starts[row + 1] - starts[row]);
    if (starts[row + 1] == starts[row]) ++empty_rows_;
  }
  // A hub waits for one piece and then merges them all, which takes least time at about this length.
  const auto hub_piece = static_cast<int32_t>(std::sqrt(2 * longest));
  const int32_t piece = std::max(piece_edges_for(backend, edge_count()), hub_piece);
  if (longest > piece) view_.piece_edges = piece;
}

DeviceCsr DeviceCsr::transposed(Backend& backend) const {
  Buffer<int64_t> offsets(backend, int64_t{view_.columns} + 1);
  Buffer<int32_t> neighbours(backend, edge_count());
  backend.run(Transpose{view_, offsets, neighbours});
  return {backend, view_.rows, std::move(offsets), std::move(neighbours)};
}

Buffer<float> DeviceCsr::inverse_degrees(Backend& backend) const {
  const std::vector<int64_t> starts = download(backend, offsets_.view());
  std::vector<float> inverses(view_.rows);
  for (int32_t row = 0; row < view_.rows; ++row) {
    if (starts[row + 1] > starts[row]) inverses[row] = 1 / static_cast<float>(starts[row + 1] - starts[row]);
  }
  return {backend, inverses};
}

}  // namespace metafuse
