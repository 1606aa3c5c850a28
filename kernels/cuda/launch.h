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

__device__ inline RowLane row_and_lane(int32_t lanes, int64_t thread = thread_index()) {
  const int64_t row = thread / lanes;
  return {row, static_cast<int32_t>(thread - row * lanes)};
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
  uint32_t first_blocks[kCapacity];
  int32_t size = 0;

  /// For JobOrder::side_by_side.
  __device__ const Job& mine() const { return jobs[blockIdx.y]; }

  struct Place {
    const Job& job;
    int64_t thread;  ///< Counted from the job's first.
  };

  /// For JobOrder::end_to_end.
  __device__ Place my_place() const {
    int32_t job = 0;
    for (int32_t k = 1; k < kCapacity; ++k) job += k < size && blockIdx.x >= first_blocks[k] ? 1 : 0;
    return {jobs[job], int64_t{blockIdx.x - first_blocks[job]} * kBlockThreads + threadIdx.x};
  }
};

enum class JobOrder : std::uint8_t {
  side_by_side,  ///< Each job gets the threads of the largest.
  end_to_end,    ///< Each job gets the blocks that it needs, for jobs of very different sizes.
  kernel_loops,  ///< One set of threads, enough for the largest job, takes every job.
};

/// Launches `kernel` once for each batch of the jobs, in order.
template <class Job, class Kernel, class ThreadsOf>
void launch_batches(const Device& device, Kernel kernel, const std::vector<Job>& jobs, ThreadsOf threads_of,
                    JobOrder order = JobOrder::side_by_side) {
  for (size_t next = 0; next < jobs.size();) {
    Batch<Job> batch{};
    int64_t most_blocks = 0;
    int64_t all_blocks = 0;
    for (; next < jobs.size() && batch.size < Batch<Job>::kCapacity; ++next) {
      const int64_t blocks = ceil_div(threads_of(jobs[next]), kBlockThreads);
      batch.first_blocks[batch.size] = static_cast<uint32_t>(all_blocks);
      batch.jobs[batch.size++] = jobs[next];
      most_blocks = std::max(most_blocks, blocks);
      all_blocks += blocks;
    }
    const int64_t threads = (order == JobOrder::end_to_end ? all_blocks : most_blocks) * kBlockThreads;
    launch(device, kernel, {threads, order == JobOrder::side_by_side ? batch.size : 1}, batch);
  }
}

}  // namespace metafuse::gpu
