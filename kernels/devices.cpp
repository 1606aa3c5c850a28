#include "kernels/devices.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace metafuse {

namespace {

std::filesystem::path module_path(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

bool is_one_of_several() {
  const auto is_several = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::strtol(value, nullptr, 10) > 1;
  };
  return is_several("OMPI_COMM_WORLD_SIZE") || is_several("PMI_SIZE") ||
         (std::getenv("PMIX_RANK") != nullptr && is_several("SLURM_STEP_NUM_TASKS"));
}

}  // namespace

std::shared_ptr<Processes> join_processes() {
  if (!is_one_of_several()) return nullptr;
  // Globally, because an MPI's own plug-ins look for its symbols.
  void* handle = dlopen(module_path("libmetafuse_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "metafuse_join_processes");
  if (entry == nullptr)
    throw std::runtime_error(std::string("several ranks need a build with MPI: ") + dlerror());
  std::shared_ptr<Processes> joined;
  reinterpret_cast<decltype(&metafuse_join_processes)>(entry)(&joined);
  if (joined->in_job().count == 1)
    throw std::runtime_error("the launcher belongs to another MPI than this build; use the build's own");
  return joined;
}

OpenedGpu open_gpu(int index) {
  const std::filesystem::path module = module_path("libmetafuse_cuda.so");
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
