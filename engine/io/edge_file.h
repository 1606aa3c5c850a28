#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/node_names.h"

namespace metafuse {

/// A node type's number of nodes, and where it is known from.
struct NodeCount {
  std::int32_t nodes = 0;
  std::string origin;
};

/// The node type at one end of the edges. With neither count nor names, any id from zero up is a node.
struct EdgeEnd {
  std::string type;
  std::optional<NodeCount> count;
  NodeNames* names = nullptr;  ///< If set, turns ids into the numbers that the readers return.

  /// The node of an id that is a number. `place()` names where it stands, for messages.
  std::int64_t node(std::int64_t id, const auto& place) const {
    if (names != nullptr) return names->number(std::to_string(id), place);
    if (id < 0 || (count && id >= count->nodes)) refuse(id, place());
    return id;
  }

  [[noreturn]] void refuse(std::int64_t id, const std::string& place) const;
};

/// The ids at the first and at the second end of each edge.
using EdgeIds = std::array<std::vector<std::int64_t>, 2>;

/// The first two columns of a table or an array, or the non-zeros of a SciPy matrix.
EdgeIds read_edges(const std::string& path, const std::array<EdgeEnd, 2>& ends);

}  // namespace metafuse
