#include "kernels/host_threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace metafuse {
namespace {

/// Weight decay drives unused weights into the denormal range, where x86 arithmetic is many times slower.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushBits); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushBits = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

struct HostThreads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

HostThreads::HostThreads(int count)
    : count_(count > 0 ? count : tbb::info::default_concurrency()),
      arena_(std::make_unique<Arena>(std::min(count_, tbb::info::default_concurrency()))) {}

HostThreads::~HostThreads() = default;

void HostThreads::run(std::int64_t jobs, const std::function<void(std::int64_t, int)>& job) const {
  alignas(64) std::atomic<std::int64_t> next = 0;
  const auto work = [&](int worker) {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::int64_t index = next++; index < jobs; index = next++) job(index, worker);
  };
  const auto workers = static_cast<int>(std::min<std::int64_t>(count_, jobs));
  if (workers <= 1) return work(0);
  arena_->execute([&] { tbb::parallel_for(0, workers, work, tbb::simple_partitioner()); });
}

}  // namespace metafuse
