#pragma once

#include <string>

namespace metafuse {

/// The files of a user's own split of one relation, ready to open; one that is not given is empty.
struct SplitFiles {
  std::string validation, test;
  std::string training_negatives, validation_negatives, test_negatives;
};

}  // namespace metafuse
