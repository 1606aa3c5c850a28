// What a manifest says of a table's columns.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace metafuse {

/// The columns that together make one id, such as a title and a year.
using IdColumns = std::vector<std::string>;

/// What parts the values that a cell lists, by the column's name; empty where cells are said to stay whole.
using ListSeparators = std::map<std::string, std::string>;

struct EdgeColumns {
  /// Where each end's ids stand; empty for a file with no header. A row joins each id at one end to each at
  /// the other.
  std::array<std::vector<IdColumns>, 2> ends;
  std::string type;  ///< The column whose values name the relations, or empty.
  ListSeparators lists;
};

enum class FeatureKind : std::uint8_t { numeric, categorical, text };
/// As the manifest and a saved model spell them.
inline constexpr std::array kFeatureKindNames{"numeric", "categorical", "text"};

struct FeatureColumn {
  std::string name;
  FeatureKind kind = FeatureKind::numeric;
};

struct NodeColumns {
  std::string file;  ///< Empty where a type has no table.
  IdColumns id;
  std::vector<FeatureColumn> features;
  std::vector<std::string> labels;
  std::string split;
  ListSeparators lists;
  std::optional<char> decimal_mark;
  std::int32_t max_words = 5000;  ///< Of each text column.
  bool keep_first = false;        ///< Whether rows with one id may differ.
  bool add_unlisted = false;      ///< Whether edges may bring ids that have no row.
};

}  // namespace metafuse
