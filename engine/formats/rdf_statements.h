#pragma once

#include "engine/formats/facts.h"

namespace metafuse {

/// Adds a file's statements to `facts.train`. `blank_prefix` keeps its blank nodes apart from other files'.
void read_rdf_statements(const std::string& path, const std::string& blank_prefix, NamedFacts& facts);

}  // namespace metafuse
