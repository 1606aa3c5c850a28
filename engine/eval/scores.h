#pragma once

#include <string>
#include <utility>
#include <vector>

namespace metafuse {

/// Named results of one run, in the order in which they are reported.
using Scores = std::vector<std::pair<std::string, double>>;

}  // namespace metafuse
