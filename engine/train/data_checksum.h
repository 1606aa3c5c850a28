// Tells whether a resumed job, or another rank, has the same data.
#pragma once

#include <span>

#include "engine/graph/graph.h"

namespace metafuse {

class DataChecksum {
 public:
  void add(const Graph& graph);
  void add(const Labels& labels);
  void add(const std::vector<std::string>& names);
  template <class Value>
  void add(const std::vector<Value>& values) {
    add_bytes(std::as_bytes(std::span(values)));
  }
  void add_bytes(std::span<const std::byte> bytes);

  uint32_t value() const { return value_; }

 private:
  uint32_t value_ = 0;
};

}  // namespace metafuse
