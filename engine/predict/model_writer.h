// Writes what model_file.h reads.
#pragma once

#include <iosfwd>

#include "engine/models/model.h"

namespace metafuse {

/// `metadata` has the configuration, and says what the model was trained for. `whole` is the graph before
/// links were held out of the request's, or null.
void write_model(std::ostream& out, const ModelRequest& request, const Model& model,
                 std::map<std::string, std::string> metadata, const Graph* whole);

}  // namespace metafuse
