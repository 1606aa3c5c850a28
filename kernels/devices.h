// Opens back ends.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/collectives.h"

namespace metafuse {

/// The vector instruction sets that both this build and this processor have, best first.
std::vector<std::string> cpu_instruction_sets();

/// Zero threads takes every core that the process may use; an empty instruction set takes the best.
std::unique_ptr<Backend> open_cpu(int threads = 0, const std::string& instruction_set = {});

struct OpenedGpu {
  std::unique_ptr<Backend> backend;
  std::string why_not;  ///< Set where `backend` is null.
};

/// Loads the CUDA module, which is slow to load and so is not linked, and opens one GPU.
OpenedGpu open_gpu(int index);

/// The CUDA module's one entry point.
extern "C" __attribute__((visibility("default"))) void metafuse_open_gpu(int index, OpenedGpu* opened);

/// Null unless mpirun or srun started this process as one of several. Throws if they cannot be joined.
std::shared_ptr<Processes> join_processes();

/// The MPI module's one entry point.
extern "C" __attribute__((visibility("default"))) void metafuse_join_processes(
    std::shared_ptr<Processes>* joined);

}  // namespace metafuse
