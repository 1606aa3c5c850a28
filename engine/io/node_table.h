#pragma once

#include <map>

#include "engine/io/column_file.h"
#include "engine/io/csv_table.h"
#include "engine/io/manifest.h"
#include "engine/io/node_names.h"

namespace metafuse {

/// The cells that a manifest uses of a table with a row for each node.
class NodeTable {
 public:
  /// Gives the rows' ids to `names`, which has none yet. Rows with one id must agree in the cells that are
  /// used.
  NodeTable(const Manifest::Nodes& nodes, NodeNames& names);

  /// Takes the result of IdTable::sort(), once the edges have added any nodes that have no row.
  void renumber(const std::vector<std::int32_t>& renumbered);

  /// A cell for each node, empty for one that has no row.
  Column column(const std::string& name) const;

  /// Whether the manifest or the numbers settle the decimal mark. Otherwise a column takes it to be a point.
  bool knows_decimal_mark() const { return decimal_mark_.has_value(); }

  /// Each node's row among all the file's rows, or -1.
  std::vector<std::int64_t> rows() const;
  std::int64_t row_count() const { return row_count_; }

 private:
  /// One column's cells, end to end.
  struct Cells {
    std::size_t column = 0;
    std::string letters;
    std::vector<std::size_t> starts{0};

    std::string_view operator[](std::size_t at) const {
      return std::string_view(letters).substr(starts[at], starts[at + 1] - starts[at]);
    }
  };

  void find_columns(const CsvTable& table);
  void read_rows(CsvTable& table, NodeNames& names);
  void check_names(const CsvTable& table, const std::vector<std::size_t>& id_columns) const;
  bool differs_from(const CsvTable& table, std::int32_t first, std::string_view id) const;
  std::optional<char> find_decimal_mark(char separator) const;

  const Manifest::Nodes& nodes_;
  const NodeColumns& wanted_;
  std::map<std::string, Cells> cells_;
  std::vector<std::int64_t> lines_, rows_;  ///< Of the rows that are kept.
  std::vector<std::int32_t> kept_row_;      ///< Of each node; past the last for one that has none.
  std::int64_t row_count_ = 0;
  std::optional<char> decimal_mark_;
};

}  // namespace metafuse
