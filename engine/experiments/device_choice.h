#pragma once

#include <memory>
#include <string>

#include "kernels/backend.h"

namespace metafuse {

struct OpenedDevice {
  std::unique_ptr<Backend> backend;
  std::string description;  ///< Its name and, where `auto` found no GPU, why not.
};

/// Takes the value of --device: auto, cpu, cuda or cuda:N.
OpenedDevice open_device(const std::string& choice, int threads);

}  // namespace metafuse
