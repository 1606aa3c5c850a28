// The YAML file that says which of a user's files hold what.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/format_files.h"
#include "engine/io/label_kind.h"
#include "engine/io/split_files.h"
#include "engine/io/table_columns.h"

namespace metafuse {

/// Paths are ready to open; one that the manifest does not give is empty.
struct Manifest {
  struct Nodes {
    std::string type, features, labels, split;
    std::optional<std::int32_t> count;
    bool binarise = false;
    std::optional<std::string> unlabelled;  ///< The label that stands for none.
    std::optional<LabelKind> task;
    bool text_ids = false;  ///< Whether it says `ids: text`.
    NodeColumns table;
  };
  struct Edges {
    std::string name, from, to, file;
    SplitFiles split;
    EdgeColumns columns;
  };
  struct Download {
    std::string name, url, sha256;
  };

  std::string name;    ///< The graph's, for people.
  std::string origin;  ///< The manifest's, for messages.
  std::string folder;  ///< What paths are relative to, and where downloads go.
  std::vector<Nodes> nodes;
  std::vector<Edges> edges;
  std::vector<std::string> metapaths;
  std::string link;    ///< The name of the relation to predict, or empty.
  std::string credit;  ///< Who published the downloads.
  std::vector<Download> downloads;
  FormatFiles format;  ///< In place of `nodes` and `edges`.
};

/// Throws InputError with the line, for bad YAML and for keys that are unknown, repeated or missing.
Manifest parse_manifest(const std::string& text, const std::string& origin, const std::string& folder);

}  // namespace metafuse
