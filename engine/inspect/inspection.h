// inspect_graph, from its settings to its report.
#pragma once

#include "engine/inspect/metapath_survey.h"
#include "engine/settings.h"

namespace metafuse {

struct Inspection {
  Settings training;  ///< The flags that the trainers have too.
  std::int32_t max_length = 4;
  std::int32_t max_candidates = 0;  ///< Of each length; zero takes as many as are quick to measure.
  std::int32_t sample = SurveyOptions().sample;
  std::int32_t top = 20;
};

void inspect_graph(Inspection inspection);

}  // namespace metafuse
