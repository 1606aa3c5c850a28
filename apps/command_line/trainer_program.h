// The flags, messages and exit statuses that the training programs share.
#pragma once

#include "engine/settings.h"

namespace metafuse {

struct TrainerProgram {
  const char* name;
  const char* description;
  Predicts predicts;
  void (*run)(const Settings&);
  std::vector<ModelEntry> own_models;  ///< Further values of --model; see docs/extending.md.
};

/// Returns the exit status: 0 for success, 2 for bad input or usage, 1 for anything else.
int run_trainer(const TrainerProgram& program, int argc, char** argv);

}  // namespace metafuse
