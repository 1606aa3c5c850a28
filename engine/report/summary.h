// Scores across repeated runs.
#pragma once

#include <span>
#include <string>

#include "engine/eval/scores.h"

namespace metafuse {

/// Each score is summarised over the runs that have it. The deviation is the population's, as NumPy's.
struct Summary {
  Scores mean, deviation;
};

Summary summarise(std::span<const Scores> runs);

/// Counts, milliseconds and megabytes need fewer places than scores.
int decimal_places(std::string_view name);

/// One line per score: its mean and, for several runs, ± its deviation.
std::string score_table(std::span<const Scores> runs);

}  // namespace metafuse
