#include "bench/ceilings.h"

#include <benchmark/benchmark.h>

#include <atomic>
#include <chrono>

#include "bench/cpu_limits.h"
#include "kernels/buffer.h"
#include "kernels/host_threads.h"
#include "kernels/matmul.h"

namespace metafuse::bench {
namespace {

/// `work` returns how much it did. The best of several tries leaves out warming up and interruptions.
double best_rate(const std::function<int64_t()>& work) {
  constexpr int kTries = 7;
  double best = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    const auto amount = static_cast<double>(work());
    best = std::max(best,
                    amount / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

double best_rate_on_threads(int threads, const std::function<int64_t(int64_t thread)>& work) {
  return best_rate([&] {
    std::atomic<int64_t> amount = 0;
    run_host_jobs(threads, threads, [&](int64_t thread) { amount += work(thread); });
    return amount.load();
  });
}

double best_replayed_rate(Backend& gpu, int64_t amount, const std::function<void()>& work) {
  constexpr int64_t kRepeats = 8;
  const auto replay = gpu.record([&] {
    for (int64_t i = 0; i < kRepeats; ++i) work();
  });
  return best_rate([&] {
    replay();
    gpu.synchronise();
    return kRepeats * amount;
  });
}

}  // namespace

Ceilings cpu_ceilings(Backend& cpu, int threads) {
  const auto bandwidth = [&cpu, threads](int64_t bytes) {
    constexpr int64_t kFloatsPerTry = 1 << 24;
    const int64_t share = ceil_div(bytes, kReadBlock * threads * int64_t{sizeof(float)}) * kReadBlock;
    const int64_t passes = ceil_div(kFloatsPerTry, share);
    // Written first: untouched pages would all be the kernel's one page of zeros.
    const Buffer<float> values(cpu, std::vector(share * threads, 1.0F));
    const auto rate = [&](int64_t directions, void (*sweep)(float*, int64_t)) {
      return best_rate_on_threads(threads, [&](int64_t thread) {
        for (int64_t pass = 0; pass < passes; ++pass) sweep(values.data() + thread * share, share);
        return directions * passes * share * int64_t{sizeof(float)};
      });
    };
    // Reads and writes travel on separate paths between caches, so both together can be the faster.
    return std::max(
        rate(1, [](float* from, int64_t count) { benchmark::DoNotOptimize(read_floats(from, count)); }),
        rate(2, negate_floats));
  };
  return {best_rate_on_threads(threads, [](int64_t) { return multiply_add_in_registers(4'000'000); }),
          bandwidth};
}

Ceilings gpu_ceilings(Backend& gpu) {
  const auto copy_rate = [&gpu](int64_t bytes) {
    const int64_t half = ceil_div(bytes, 2);
    const Buffer<char> from(gpu, half);
    const Buffer<char> to(gpu, half);
    return best_replayed_rate(gpu, 2 * half, [&] { gpu.copy(to.data(), from.data(), half); });
  };
  constexpr int32_t kSide = 4096;
  const MatrixBuffer<> factor(gpu, kSide, kSide);
  const MatrixBuffer<> out(gpu, kSide, kSide);
  const MatMul square{.a = factor, .b = factor, .out = out};
  return {best_replayed_rate(gpu, int64_t{2} * kSide * kSide * kSide, [&] { gpu.run(square); }), copy_rate};
}

}  // namespace metafuse::bench
