// What a manifest says of data that is already in a known format.
#pragma once

#include <string>
#include <vector>

namespace metafuse {

/// Paths are ready to open; one that is not given is empty.
struct TripleFiles {
  std::string train, validation, test;
  std::string entities, relations;  ///< Dictionaries.
};

struct RdfFiles {
  std::vector<std::string> graphs;
  std::string labels;                   ///< One table for all labelled nodes,
  std::string train, validation, test;  ///< or one for each part.
  std::string id, label, split;         ///< Headers of columns; empty where they are to be found.
  bool numbers = false;                 ///< Whether the labels are quantities, not classes.
};

struct FormatFiles {
  std::string name;  ///< One of format_names(); empty for a manifest of `nodes` and `edges`.
  TripleFiles triples;
  RdfFiles rdf;
  std::vector<std::string> drop;  ///< Relations to leave out.
  std::string split;              ///< Which of an OGB folder's splits.
  std::string targets;            ///< Which of a TU folder's two files: "labels" or "attributes".
};

}  // namespace metafuse
