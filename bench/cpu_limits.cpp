#include "bench/cpu_limits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/cpu_limits.cpp"
#include <benchmark/benchmark.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace metafuse::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

int64_t multiply_add(int64_t rounds) {
  constexpr int64_t kChains = 12;  // Enough to hide the latency of two pipes; few enough for 16 registers.
  const Floats floats;
  const auto half = hn::Set(floats, 0.5F);
  std::array<hn::Vec<Floats>, kChains> chains;
  for (int64_t i = 0; i < kChains; ++i) chains[i] = hn::Set(floats, static_cast<float>(rounds + i));
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll kChains
    for (auto& chain : chains) chain = hn::MulAdd(chain, half, half);
  }
  auto sum = half;
  for (const auto& chain : chains) sum = hn::Add(sum, chain);
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(floats, sum)));
  return 2 * kChains * rounds * static_cast<int64_t>(hn::Lanes(floats));
}

float read(const float* values, int64_t count) {
  const Floats floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  const auto pair = [&](int64_t at) HWY_ATTR {
    return hn::Or(hn::Load(floats, values + at), hn::Load(floats, values + at + lanes));
  };
  auto bits = hn::Zero(floats);
  for (int64_t i = 0; i < count; i += 4 * lanes) bits = hn::Or(bits, hn::Or(pair(i), pair(i + 2 * lanes)));
  return hn::GetLane(hn::SumOfLanes(floats, bits));
}

void negate(float* values, int64_t count) {
  const Floats floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i += lanes)
    hn::Store(hn::Neg(hn::Load(floats, values + i)), floats, values + i);
}

}  // namespace metafuse::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metafuse::bench {

HWY_EXPORT(multiply_add);
HWY_EXPORT(read);
HWY_EXPORT(negate);

int64_t multiply_add_in_registers(int64_t rounds) { return HWY_DYNAMIC_DISPATCH(multiply_add)(rounds); }
float read_floats(const float* values, int64_t count) { return HWY_DYNAMIC_DISPATCH(read)(values, count); }
void negate_floats(float* values, int64_t count) { HWY_DYNAMIC_DISPATCH(negate)(values, count); }

}  // namespace metafuse::bench
#endif
