// Sparse structures in a back end's memory.
#pragma once

#include <span>

#include "engine/io/matrices.h"
#include "kernels/buffer.h"
#include "kernels/edges.h"

namespace metafuse {

/// The back end's piece length, but longer where the sums of that many pieces would outweigh the edges.
inline int32_t piece_edges_for(const Backend& backend, int64_t edges) {
  constexpr int64_t kMostPieces = 1 << 18;
  return static_cast<int32_t>(std::max<int64_t>(backend.piece_edges(), ceil_div(edges, kMostPieces)));
}

class DeviceCsr {
 public:
  DeviceCsr() = default;
  /// Uploads a matrix's pattern.
  DeviceCsr(Backend& backend, const SparseMatrix& matrix);
  /// Takes over lists that were built on the device.
  DeviceCsr(Backend& backend, int32_t columns, Buffer<int64_t> offsets, Buffer<int32_t> neighbours);

  const Csr& view() const { return view_; }
  int64_t edge_count() const { return neighbours_.size(); }
  int64_t bytes() const { return offsets_.size() * 8 + neighbours_.size() * 4; }
  int32_t empty_rows() const { return empty_rows_; }

  DeviceCsr transposed(Backend& backend) const;
  /// 1 / degree for each row, and zero for an empty one.
  Buffer<float> inverse_degrees(Backend& backend) const;

 private:
  Buffer<int64_t> offsets_;
  Buffer<int32_t> neighbours_;
  Csr view_;
  int32_t empty_rows_ = 0;
};

}  // namespace metafuse
