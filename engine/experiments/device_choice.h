#pragma once

#include <memory>
#include <string>

#include "kernels/backend.h"

namespace metafuse {

struct OpenedDevice {
  std::unique_ptr<Backend> backend;
  std::string description;  ///< Its name and, where `auto` found no GPU, why not.
};

/// Takes the value of --device: auto, cpu, cuda or cuda:N. Where it names no GPU, `own_gpu` is tried before
/// the first.
OpenedDevice open_device(const std::string& choice, int threads, int own_gpu = 0);

bool is_gpu(const Backend& backend);

/// Another back end on the processor that `choice` gave.
std::unique_ptr<Backend> open_beside(const Backend& backend, const std::string& choice, int threads);

/// Takes the value of --memory-limit, which is never more than the device has free.
int64_t memory_limit_on(Backend& backend, uint64_t asked);

}  // namespace metafuse
