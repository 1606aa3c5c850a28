// The best rates that a device reaches, measured when they are asked for.
#pragma once

#include <functional>

#include "kernels/backend.h"

namespace metafuse::bench {

struct Ceilings {
  double flops_per_second = 0;
  std::function<double(int64_t working_set_bytes)> bytes_per_second;
};

/// Multiply-adds in registers, and the faster of reads and updates in place, on every thread.
Ceilings cpu_ceilings(Backend& cpu, int threads);

/// A large FP32 product from the back end's BLAS, and copies within the device, counted at both ends.
Ceilings gpu_ceilings(Backend& gpu);

}  // namespace metafuse::bench
