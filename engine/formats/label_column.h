// A column of labels in a known format's table, read by the rules of any other table.
#pragma once

#include <string>
#include <string_view>

#include "engine/graph/graph.h"
#include "engine/io/column_file.h"
#include "engine/io/manifest.h"

namespace metafuse {

/// Watches a column for cells such as 0,5, which may be one number or two.
class DecimalCommas {
 public:
  void see(std::string_view cell);

  /// Throws InputError if the cells had commas, and each could be a single number.
  void check(const std::string& path, std::string_view column, std::string_view format) const;

 private:
  std::string example_;
  bool possible_ = true;
};

/// A label for each cell. The column's name is only for regression's target: messages that mention it would
/// ask for keys that a format's manifest lacks.
Labels checked_labels(Column column, Manifest::Nodes keys);

}  // namespace metafuse
