#pragma once

#include "engine/io/format_files.h"
#include "engine/io/yaml_file.h"

namespace metafuse {

/// Whether a manifest is of data in a known format, and not of `nodes` and `edges`.
bool names_format(const YAML::Node& root);

/// Checks such a manifest's keys, and reads those that only it has. Paths are relative to `folder`.
FormatFiles read_format_keys(const YamlFile& yaml, const std::string& folder);

}  // namespace metafuse
