#pragma once

#include "engine/io/edge_file.h"
#include "engine/io/table_columns.h"

namespace metafuse {

struct TypedEdges {
  EdgeIds ids;
  /// With a type column, its distinct values in natural order, and each edge's index among them.
  std::vector<std::string> type_names;
  std::vector<std::int32_t> types;
};

/// The edges in the named columns of a table with a header. With no `columns`, or for an array, read_edges().
TypedEdges read_edge_table(const std::string& path, const EdgeColumns& columns,
                           const std::array<EdgeEnd, 2>& ends);

}  // namespace metafuse
