#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace metafuse {

/// A node type's number of nodes, and where it is known from.
struct NodeCount {
  std::int32_t nodes = 0;
  std::string origin;
};

/// The node type at one end of the edges. With no count, any id from zero up is a node.
struct EdgeEnd {
  std::string type;
  std::optional<NodeCount> count;
};

/// The ids at the first and at the second end of each edge.
using EdgeIds = std::array<std::vector<std::int64_t>, 2>;

/// The first two columns of a table or an array, or the non-zeros of a SciPy matrix.
EdgeIds read_edges(const std::string& path, const std::array<EdgeEnd, 2>& ends);

}  // namespace metafuse
