// Labels as the known formats write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"

namespace metafuse {

struct NamedClass {
  std::int32_t node = 0;
  std::string name;  ///< Empty for a node that is known to have none of several classes.
};

/// Numbers by value, then other names in natural order.
bool class_before(std::string_view a, std::string_view b);

/// One class for each node or, if any node is given two, several. 1.0 is the class 1.
Labels class_labels(std::int32_t nodes, std::vector<NamedClass> rows);

enum class NumberLabels : std::uint8_t {
  any,  ///< One column of whole numbers is a class, columns of 0 and 1 are several, and the rest quantities.
  marked,      ///< Likewise, but -1 or -100 beside two or more classes from 0 up is no label.
  quantities,  ///< For regression, whatever they look like.
};

/// Labels from a row of numbers for each node, where a row with a NaN is no label. `name` is the columns'.
Labels numeric_labels(std::int32_t nodes, const std::vector<double>& values, const std::string& name,
                      NumberLabels reading);

/// Throws InputError, which starts with `place`, if the node is already in another part.
void put_in_part(std::vector<Part>& split, const NodeType& type, std::int32_t node, Part part,
                 const std::string& place);

}  // namespace metafuse
