#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace metafuse {

/// What an HGB folder's info.dat calls the numbers in its other files. Any may be missing.
struct HgbNames {
  using Names = std::map<std::int64_t, std::string>;

  Names types, relations;
  std::map<std::int64_t, Names> classes;  ///< By node type.
};

/// Reads the JSON or the text table, and only its names: its sizes are often wrong. `path` may be empty.
HgbNames read_hgb_names(const std::string& path);

}  // namespace metafuse
