#include "engine/experiments/device_choice.h"

#include <charconv>

#include "engine/error.h"
#include "kernels/devices.h"

namespace metafuse {
namespace {

int gpu_index(std::string_view choice) {
  constexpr std::string_view kPrefix = "cuda:";
  if (choice == "auto" || choice == "cuda") return 0;
  int index = -1;
  if (!choice.starts_with(kPrefix) ||
      std::from_chars(choice.begin() + kPrefix.size(), choice.end(), index).ptr != choice.end() ||
      index < 0) {
    throw InputError("--device {} is not auto, cpu, cuda or cuda:N", choice);
  }
  return index;
}

}  // namespace

OpenedDevice open_device(const std::string& choice, int threads) {
  OpenedGpu gpu;
  if (choice != "cpu") gpu = open_gpu(gpu_index(choice));
  if (!gpu.backend && choice.starts_with("cuda")) {
    throw InputError("--device {}: {}; use --device cpu to train without a GPU", choice, gpu.why_not);
  }
  OpenedDevice device{gpu.backend ? std::move(gpu.backend) : open_cpu(threads)};
  device.description = device.backend->name();
  if (!gpu.why_not.empty()) device.description += "; no GPU: " + gpu.why_not;
  return device;
}

}  // namespace metafuse
