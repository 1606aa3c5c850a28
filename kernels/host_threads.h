#pragma once

#include <cstdint>
#include <functional>

namespace metafuse {

/// Calls job(0) … job(count − 1) on the CPU's cores, in no fixed order; zero threads takes them all.
/// It is for coarse work outside an epoch. If jobs throw, the lowest index's exception is rethrown.
void run_host_jobs(int threads, std::int64_t count, const std::function<void(std::int64_t)>& job);

}  // namespace metafuse
