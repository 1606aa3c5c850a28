#pragma once

#include "engine/settings.h"

namespace metafuse {

/// All of train_nodeclf after its flags.
void classify_nodes(const Settings& given);

}  // namespace metafuse
