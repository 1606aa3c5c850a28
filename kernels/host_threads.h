#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace metafuse {

/// Threads that share out numbered jobs. The caller works too, and waits only for jobs that another thread
/// has begun. A barrier would also wait for threads that other programs are keeping off the cores.
class HostThreads {
 public:
  /// Zero takes every core that the process may use.
  explicit HostThreads(int count);
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;
  ~HostThreads();

  int count() const { return count_; }

  /// Calls job(index, worker) for each index below `jobs`. A worker, which is below count(), runs one job at
  /// a time. Denormal floats count as zeros meanwhile. An exception from a job is passed on.
  void run(std::int64_t jobs, const std::function<void(std::int64_t, int)>& job) const;

 private:
  struct Arena;

  int count_;
  std::unique_ptr<Arena> arena_;
};

/// For coarse work outside an epoch.
inline void run_host_jobs(int threads, std::int64_t count, const std::function<void(std::int64_t)>& job) {
  HostThreads(threads).run(count, [&](std::int64_t index, int /*worker*/) { job(index); });
}

}  // namespace metafuse
