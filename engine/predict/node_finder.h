#pragma once

#include "engine/graph/graph.h"
#include "engine/io/id_table.h"

namespace metafuse {

/// From the ids that a user writes to the nodes of one type, which outlives it.
class NodeFinder {
 public:
  explicit NodeFinder(const NodeType& type) : type_(type), ids_(type.ids) {}

  /// Also knows an id with the apostrophe that guards it in a CSV file, and a number such as 3.0.
  std::optional<std::int32_t> find(std::string_view id) const;
  /// Throws InputError, with the ids that are like it, if there is no such node. If one of the `others`
  /// has the id, the message says so and ends with `remedy`.
  std::int32_t node(std::string_view id, std::span<const NodeType> others = {},
                    std::string_view remedy = {}) const;

 private:
  std::string why_unknown(std::string_view id) const;

  const NodeType& type_;
  IdTable ids_;
};

}  // namespace metafuse
