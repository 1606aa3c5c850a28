#include "engine/experiments/device_choice.h"

#include "engine/error.h"
#include "engine/io/numbers.h"
#include "kernels/devices.h"

namespace metafuse {
namespace {

int gpu_index(std::string_view choice) {
  constexpr std::string_view kPrefix = "cuda:";
  if (choice == "auto" || choice == "cuda") return 0;
  const auto index =
      choice.starts_with(kPrefix) ? parse_integer(choice.substr(kPrefix.size())) : std::nullopt;
  if (!index || *index < 0 || *index > INT32_MAX)
    throw InputError("--device {} is not auto, cpu, cuda or cuda:N", choice);
  return static_cast<int>(*index);
}

}  // namespace

OpenedDevice open_device(const std::string& choice, int threads, int own_gpu) {
  OpenedGpu gpu;
  if (own_gpu > 0 && (choice == "auto" || choice == "cuda")) gpu = open_gpu(own_gpu);
  if (!gpu.backend && choice != "cpu") gpu = open_gpu(gpu_index(choice));
  if (!gpu.backend && choice.starts_with("cuda")) {
    throw InputError("--device {}: {}; use --device cpu to train without a GPU", choice, gpu.why_not);
  }
  OpenedDevice device{gpu.backend ? std::move(gpu.backend) : open_cpu(threads)};
  device.description = device.backend->name();
  if (!gpu.why_not.empty()) device.description += "; no GPU: " + gpu.why_not;
  return device;
}

bool is_gpu(const Backend& backend) { return backend.name().starts_with("cuda"); }

std::unique_ptr<Backend> open_beside(const Backend& backend, const std::string& choice, int threads) {
  if (!is_gpu(backend)) return open_cpu(threads);
  OpenedGpu gpu = open_gpu(gpu_index(choice));
  if (!gpu.backend) throw std::bad_alloc();  // It has opened once, so only memory can be lacking.
  return std::move(gpu.backend);
}

int64_t memory_limit_on(Backend& backend, uint64_t asked) {
  const uint64_t free_bytes = std::min<uint64_t>(backend.free_bytes(), INT64_MAX);
  return static_cast<int64_t>(asked > 0 ? std::min(asked, free_bytes) : free_bytes);
}

}  // namespace metafuse
