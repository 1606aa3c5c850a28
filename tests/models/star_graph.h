#pragma once

#include <numeric>

#include "engine/graph/graph.h"

namespace metafuse {

/// Papers of two classes, with one feature each, that all have the same one subject.
inline Graph star_graph(int32_t papers) {
  Relation about{"about", 0, 1, std::vector<int32_t>(papers), std::vector<int32_t>(papers)};
  std::ranges::iota(about.from_nodes, 0);
  DenseMatrix features{papers, 1};
  Labels labels{{"even", "odd"}};
  for (int32_t paper = 0; paper < papers; ++paper) {
    features.values.push_back(static_cast<float>(paper % 2) + static_cast<float>(paper % 7) / 10);
    labels.classes.push_back(paper % 2);
  }
  return {"star", {{"paper", papers, {}, features, labels}, {"subject", 1, {"graphs"}}}, {about}};
}

}  // namespace metafuse
