#pragma once

#include "engine/settings.h"

namespace metafuse {

/// What train_graphclf does: a run for each fold of each repeat.
void classify_graphs(const Settings& settings);

}  // namespace metafuse
