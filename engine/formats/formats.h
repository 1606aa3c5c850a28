// Data in formats that other tools made known, which need no manifest.
#pragma once

#include <optional>

#include "engine/graph/graph.h"
#include "engine/io/manifest.h"

namespace metafuse {

/// What a manifest's `format` may be.
std::vector<std::string> format_names();

/// The manifest that a folder or a file would have, if its names show a known format.
std::optional<Manifest> recognise_format(const std::string& path);

/// Reads a manifest that has a format. Throws InputError for a set of graphs.
Graph read_format(const Manifest& manifest);

}  // namespace metafuse
