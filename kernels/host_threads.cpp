#include "kernels/host_threads.h"

#include <omp.h>

#include <exception>

namespace metafuse {

void run_host_jobs(int threads, std::int64_t count, const std::function<void(std::int64_t)>& job) {
  std::exception_ptr failure;
  std::int64_t failed_index = count;
#pragma omp parallel for schedule(dynamic) num_threads(threads > 0 ? threads : omp_get_max_threads())
  for (std::int64_t index = 0; index < count; ++index) {
    try {
      job(index);
    } catch (...) {
#pragma omp critical
      if (index < failed_index) {
        failed_index = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace metafuse
