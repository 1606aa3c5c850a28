// The metapaths that a type gets when the user names none.
#pragma once

#include "engine/inspect/metapath_survey.h"

namespace metafuse {

struct ChoiceLimits {
  /// The memory limit, divided by the number of types to embed. Absent for walks, which build no subgraph.
  std::optional<double> bytes;
  std::int32_t dim = 64;
  bool within_type_only = false;
  std::string link;  ///< The relation or family to predict, if any, whose metapaths go first.
};

struct MetapathChoice {
  std::vector<Metapath> metapaths;    ///< In the order of their names.
  std::vector<std::string> left_out;  ///< A line for each of the first few that did not fit.
};

MetapathChoice choose_metapaths(MetapathSurvey& survey, const ChoiceLimits& limits);

/// The order in which metapaths are preferred: by signal, coverage of the training nodes and of all, length,
/// size and name.
bool more_promising(const MetapathFigures* a, const MetapathFigures* b);

}  // namespace metafuse
