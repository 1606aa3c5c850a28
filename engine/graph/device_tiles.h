// Tiles for a nearly dense subgraph.
#pragma once

#include "engine/graph/device_csr.h"

namespace metafuse {

class DeviceTiles {
 public:
  DeviceTiles() = default;
  /// Empty unless the rows share enough neighbours to gain by tiles, and those take at most `most_bytes`.
  DeviceTiles(Backend& backend, const DeviceCsr& edges, int64_t most_bytes);

  Tiles view() const { return {slots_.view(), rows_.data()}; }
  int64_t bytes() const { return slots_.bytes() + rows_.size() * 4; }

 private:
  DeviceCsr slots_;
  Buffer<int32_t> rows_;
};

}  // namespace metafuse
