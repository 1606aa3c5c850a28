// The meta.yaml of a folder in DGL's CSV format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace metafuse {

struct DglMeta {
  struct Nodes {
    std::string file, type, id, graph;  ///< The last two are columns.
  };
  struct Edges {
    std::string file, name;
    std::int32_t from = 0, to = 0;      ///< Indices into `nodes`.
    std::string source, target, graph;  ///< Columns.
  };

  std::vector<Nodes> nodes;
  std::vector<Edges> edges;
  std::string graph_file;  ///< Empty if there is none.
};

/// Fills in DGL's defaults and, like DGL, passes over unknown keys. Throws InputError with the line.
DglMeta read_dgl_meta(const std::string& folder);

}  // namespace metafuse
