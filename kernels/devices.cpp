#include "kernels/devices.h"

#include <dlfcn.h>

#include <filesystem>

namespace metafuse {

OpenedGpu open_gpu(int index) {
  const std::filesystem::path module =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libmetafuse_cuda.so";
  if (!std::filesystem::exists(module))
    return {nullptr, "this build is CPU-only (after installing CUDA, delete build/)"};
  // Asking for the driver first spares a machine with no GPU the loading of cuBLAS.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return {nullptr, "no NVIDIA driver is installed"};
  // Never closed: the back end's code lives there.
  void* handle = dlopen(module.c_str(), RTLD_NOW);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "metafuse_open_gpu");
  if (entry == nullptr) return {nullptr, dlerror()};
  OpenedGpu opened;
  reinterpret_cast<decltype(&metafuse_open_gpu)>(entry)(index, &opened);
  return opened;
}

}  // namespace metafuse
