#pragma once

#include "engine/graph/graph.h"
#include "engine/io/node_table.h"

namespace metafuse {

/// Sets the features and feature_encoding of `type`, whose count is set, from its table's columns. A saved
/// model's encoding, unless it is empty, takes the place of a new one.
void encode_features(const NodeTable& table, const NodeColumns& wanted, const std::string& saved_encoding,
                     NodeType& type);

/// Gives each node the row of `features` that goes with its row of the table, or zeros. `path` is their
/// file's.
Features in_node_order(const Features& features, const NodeTable& table, const std::string& path);

}  // namespace metafuse
