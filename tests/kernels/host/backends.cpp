// The real processors: each of the CPU's instruction sets, and the first GPU.
#include "tests/backends.h"

#include <cstdlib>
#include <stdexcept>

#include "kernels/devices.h"

namespace metafuse {
namespace {

std::unique_ptr<Backend> open_gpu_under_test() {
  OpenedGpu gpu = open_gpu(0);
  if (!gpu.backend && std::getenv("METAFUSE_REQUIRE_GPU") != nullptr) {
    throw std::runtime_error("METAFUSE_REQUIRE_GPU is set, but there is no GPU: " + gpu.why_not);
  }
  return std::move(gpu.backend);
}

}  // namespace

std::vector<BackendUnderTest> backends_under_test() {
  std::vector<BackendUnderTest> backends;
  for (const std::string& instruction_set : cpu_instruction_sets()) {
    backends.push_back(
        {"cpu_" + instruction_set, [instruction_set] { return open_cpu(2, instruction_set); }});
  }
  backends.push_back({"cuda", open_gpu_under_test});
  return backends;
}

}  // namespace metafuse
