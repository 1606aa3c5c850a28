// Knowledge graphs as lines of head, relation and tail.
#pragma once

#include "engine/formats/facts.h"
#include "engine/io/format_files.h"

namespace metafuse {

/// The files that have the usual names. `train` is empty if the folder is not of this kind.
TripleFiles find_triple_files(const std::string& folder);

/// Triples of names, with or without dictionaries of id and name.
NamedFacts read_triples(const TripleFiles& files);

/// An OpenKE folder: triples of head, tail and relation numbers, and dictionaries of name and id.
NamedFacts read_openke(const std::string& folder);

}  // namespace metafuse
