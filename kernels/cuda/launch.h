// How kernels start, and how a thread finds its share of the work.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>

#include "kernels/cuda/device.h"
#include "kernels/cuda/intrinsics.h"

namespace metafuse::gpu {

inline constexpr int32_t kBlockThreads = 256;
inline constexpr int32_t kWarpLanes = 32;
inline constexpr uint32_t kAllLanes = 0xFFFFFFFFU;

template <class T>
MF_HOST_DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

__device__ inline int64_t thread_index() { return int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; }

/// A thread's place where each row has several lanes, which are neighbours in a warp.
struct RowLane {
  int64_t row;
  int32_t lane;
};

__device__ inline RowLane row_and_lane(int32_t lanes) {
  const int64_t row = thread_index() / lanes;
  return {row, static_cast<int32_t>(thread_index() - row * lanes)};
}

struct Grid {
  int64_t threads = 0;  ///< Rounded up to whole blocks, so a kernel checks its index. None is no launch.
  int32_t jobs = 1;     ///< Copies of those threads, told apart by blockIdx.y.
};

template <class Kernel, class... Arguments>
void launch(const Device& device, Kernel kernel, Grid grid, const Arguments&... arguments) {
  const int64_t blocks = ceil_div(grid.threads, kBlockThreads);
  if (blocks == 0) return;
  if (blocks > INT32_MAX) throw std::length_error("a kernel needs more blocks than a CUDA grid can have");
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<uint32_t>(blocks), grid.jobs);
  config.blockDim = dim3(kBlockThreads);
  config.stream = device.stream();
  check(start_kernel(config, kernel, arguments...));
}

inline constexpr int32_t kMostJobsPerBatch = 8;

/// Jobs that share a launch, such as subgraphs. They travel in the kernel's 4 KB of parameters, so a graph
/// captures them with no copy from the host.
template <class Job>
struct Batch {
  static constexpr int32_t kCapacity = std::min<int32_t>(kMostJobsPerBatch, 4000 / sizeof(Job));

  Job jobs[kCapacity];
  int32_t size = 0;

  __device__ const Job& mine() const { return jobs[blockIdx.y]; }
};

enum class JobOrder : std::uint8_t { side_by_side, kernel_loops };

/// Launches `kernel` once for each batch of the jobs, in order, with enough threads for its largest job.
template <class Job, class Kernel, class ThreadsOf>
void launch_batches(const Device& device, Kernel kernel, const std::vector<Job>& jobs, ThreadsOf threads_of,
                    JobOrder order = JobOrder::side_by_side) {
  for (size_t next = 0; next < jobs.size();) {
    Batch<Job> batch{};
    int64_t threads = 0;
    for (; next < jobs.size() && batch.size < Batch<Job>::kCapacity; ++next) {
      batch.jobs[batch.size++] = jobs[next];
      threads = std::max<int64_t>(threads, threads_of(jobs[next]));
    }
    launch(device, kernel, {threads, order == JobOrder::side_by_side ? batch.size : 1}, batch);
  }
}

}  // namespace metafuse::gpu
