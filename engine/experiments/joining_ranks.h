// What has to hold before several ranks train together.
#pragma once

#include "engine/ranks.h"
#include "engine/settings.h"

namespace metafuse {

/// Throws InputError for a model or a flag that cannot go with several ranks.
void refuse_unsplittable(const Settings& settings);

/// Joins the settings' processes, if there are any. Throws InputError unless all have the same `config` and
/// the same kind of processor.
Ranks join_ranks(Backend& backend, const Settings& settings, const std::string& config);

}  // namespace metafuse
