#pragma once

#include "engine/settings.h"

namespace metafuse {

/// All of train_linkpred after its flags.
void predict_links(const Settings& settings);

}  // namespace metafuse
