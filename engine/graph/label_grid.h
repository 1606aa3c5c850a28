// Labels that are numbers, or that fill several columns.
#pragma once

#include <optional>

#include "engine/graph/graph.h"
#include "engine/io/column_file.h"
#include "engine/io/manifest.h"

namespace metafuse {

struct LabelGrid {
  Column places;  ///< Has the rows' lines, but no values.
  std::vector<std::string> names;
  DenseMatrix values;  ///< NaN where a cell is missing.
};

/// A row for each node and a column for each class. Throws InputError past 2^30 cells.
DenseMatrix label_table(const SparseMatrix& matrix, const std::string& path);

/// Nothing if the `labels` file has one column. Columns are named by their numbers.
std::optional<LabelGrid> read_label_grid(const Manifest::Nodes& nodes);

LabelGrid label_grid_of(const std::vector<Column>& columns, const Manifest::Nodes& nodes);

/// One-hot rows are classes, other rows of 0 and 1 several classes, and fractions numbers, unless the
/// manifest names the task. Throws InputError where it must.
Labels labels_of_grid(LabelGrid grid, const Manifest::Nodes& nodes);

}  // namespace metafuse
