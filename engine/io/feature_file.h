#pragma once

#include <string>

#include "engine/io/matrices.h"

namespace metafuse {

/// A row of finite numbers per node, dense or sparse as compact() decides. `binarise` turns non-zeros into
/// ones.
Features read_features(const std::string& path, bool binarise = false);

}  // namespace metafuse
