// RDF graphs in N-Triples or Turtle, with tables of labels.
#pragma once

#include "engine/graph/graph.h"
#include "engine/io/manifest.h"

namespace metafuse {

bool is_rdf_name(std::string_view name);

/// The folder's RDF files and its label tables. Throws InputError where there is a choice to be made.
RdfFiles find_rdf_files(const std::string& folder);

/// Every term is an entity. Its id is an IRI without its brackets, `_:name`, or a literal as N-Triples spells
/// it.
Graph read_rdf(const RdfFiles& files, Manifest::Nodes keys, const std::vector<std::string>& drop);

}  // namespace metafuse
