#pragma once

#include <map>
#include <string>

#include "engine/graph/graph.h"

namespace metafuse {

struct Manifest;

/// NodeType::feature_encoding by the type's name. A saved model's take the place of new ones.
using FeatureEncodings = std::map<std::string, std::string>;

/// Reads `demo` or whatever find_manifest finds. Notes go to standard error.
Graph load_graph(const std::string& name_or_path, const FeatureEncodings& encodings = {});

/// For prediction: the labels and splits that `nodes` names need not be there. A file of labels is read only
/// where nothing else counts a type's nodes.
Graph load_without_labels(Manifest manifest, const FeatureEncodings& encodings);

}  // namespace metafuse
