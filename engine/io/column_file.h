#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace metafuse {

/// A file with one value per node, such as labels.
struct Column {
  std::string path;
  std::vector<std::string> values;
  std::vector<std::int64_t> lines;  ///< Each value's line in a text file; empty for an array.
  std::int64_t first_gap = 0;       ///< The first line that was skipped between two values, or zero.

  std::string place(std::size_t row) const;
};

/// Throws InputError for a file that is empty or has several columns.
Column read_column(const std::string& path);

}  // namespace metafuse
