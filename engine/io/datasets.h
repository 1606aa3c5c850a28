// From the name or the path that a user types to a manifest.
#pragma once

#include <string>
#include <vector>

#include "engine/io/manifest.h"

namespace metafuse {

std::vector<std::string> public_set_names();

/// The manifest of a public set, of a path, of the graph.yaml in a folder, or of data in a known format. A
/// public set's files lie under $METAFUSE_DATA, or else in the user's cache folder. Throws InputError.
Manifest find_manifest(const std::string& name_or_path);

/// As find_manifest, but throws InputError if a file that it lists for download is not there yet.
Manifest find_fetched_manifest(const std::string& name_or_path);

}  // namespace metafuse
