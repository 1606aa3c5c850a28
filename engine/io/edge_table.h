#pragma once

#include "engine/io/edge_file.h"
#include "engine/io/table_columns.h"

namespace metafuse {

/// The new ids of a column that hold a comma or a semicolon. Only all the type's ids show if they are lists.
struct PossibleLists {
  struct Cell {
    std::int32_t node = 0;
    std::int64_t line = 0;
  };

  std::string path, column;
  const IdTable* ids = nullptr;
  std::vector<Cell> cells;

  /// Throws InputError for one whose parts are all ids. Call it before `ids` is sorted.
  void refuse_lists() const;
};

struct TypedEdges {
  EdgeIds ids;
  /// With a type column, its distinct values in natural order, and each edge's index among them.
  std::vector<std::string> type_names;
  std::vector<std::int32_t> types;
  std::vector<PossibleLists> possible_lists;
};

/// The edges in the named columns of a table with a header. With no `columns`, or for an array, read_edges().
/// `labels` are the columns of this file that hold labels, from which no edge may be made.
TypedEdges read_edge_table(const std::string& path, const EdgeColumns& columns,
                           const std::array<EdgeEnd, 2>& ends, const std::vector<std::string>& labels = {});

}  // namespace metafuse
