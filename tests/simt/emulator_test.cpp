// Kernels with planted faults, which show that the emulator would catch them in the real ones.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/cuda/launch.h"

namespace metafuse::gpu {
namespace {

constexpr size_t kOutputBytes = kBlockThreads * sizeof(float);

/// Runs one block that has a float of output for each thread.
std::vector<float> run_one_block(void (*kernel)(float*), simt::Order order = simt::Order::forwards) {
  simt::set_order(order);
  Device device(0);
  const Allocation out = device.allocate(kOutputBytes);
  launch(device, kernel, {kBlockThreads}, static_cast<float*>(out.get()));
  std::vector<float> values(kBlockThreads);
  device.copy(values.data(), out.get(), kOutputBytes, cudaMemcpyDeviceToHost);
  device.synchronise();
  return values;
}

template <bool kBarrier>
__global__ void read_the_thread_below(float* out) {
  auto& shared = shared_memory<float[kBlockThreads]>();
  shared[threadIdx.x] = static_cast<float>(threadIdx.x);
  if (kBarrier) __syncthreads();
  out[threadIdx.x] = threadIdx.x == 0 ? -1 : shared[threadIdx.x - 1];
}

TEST(Emulator, AMissingBarrierReadsNanInSomeOrder) {
  std::vector<float> expected(kBlockThreads);
  std::ranges::iota(expected, -1);
  // Forwards alone would let this fault pass.
  EXPECT_EQ(run_one_block(read_the_thread_below<false>), expected);
  for (const simt::Order order : {simt::Order::backwards, simt::Order::shuffled}) {
    EXPECT_EQ(run_one_block(read_the_thread_below<true>, order), expected);
    EXPECT_TRUE(std::ranges::any_of(run_one_block(read_the_thread_below<false>, order),
                                    [](float value) { return std::isnan(value); }));
  }
}

TEST(Emulator, HalvesOfAWarpShuffleApartUnderTheirOwnMasks) {
  const auto values = run_one_block(
      [](float* out) {
        const uint32_t mask = threadIdx.x % 32 < 16 ? 0xFFFFU : 0xFFFF0000U;
        out[threadIdx.x] = __shfl_sync(mask, static_cast<float>(threadIdx.x), threadIdx.x ^ 1U);
      },
      simt::Order::shuffled);
  for (uint32_t thread = 0; thread < kBlockThreads; ++thread)
    EXPECT_EQ(values[thread], static_cast<float>(thread ^ 1U));
}

TEST(Emulator, WorkWaitsForASynchronisation) {
  Device device(0);
  int32_t value = 1;
  device.copy(&value, device.tickets(), sizeof(value), cudaMemcpyDeviceToHost);
  EXPECT_EQ(value, 1);
  device.synchronise();
  EXPECT_EQ(value, 0);
}

struct PlantedFault {
  const char* name;
  void (*kernel)(float*);
  const char* report;
};

class EmulatorDeathTest : public testing::TestWithParam<PlantedFault> {};

TEST_P(EmulatorDeathTest, Catches) { EXPECT_DEATH(run_one_block(GetParam().kernel), GetParam().report); }

__global__ void shuffle_with_an_exited_lane(float* out) {
  if (threadIdx.x != 5) out[threadIdx.x] = __shfl_sync(~0U, 1.0F, 0);
}

__global__ void shuffle_in_two_branches(float* out) {
  if (threadIdx.x % 2 == 0) {
    out[threadIdx.x] = __shfl_sync(~0U, 1.0F, 0);
  } else {
    out[threadIdx.x] = __shfl_sync(~0U, 2.0F, 1);
  }
}

__global__ void shuffle_from_outside_the_mask(float* out) {
  if (threadIdx.x == 0) out[0] = __shfl_sync(1U, 1.0F, 1);
}

__global__ void skip_a_barrier(float* /*out*/) {
  if (threadIdx.x != 5) __syncthreads();
}

__global__ void write_past_the_end(float* out) { out[threadIdx.x + 1] = 0; }

__global__ void write_past_shared_memory(float* /*out*/) { (&shared_memory<float>())[threadIdx.x] = 0; }

__global__ void load_a_misaligned_vector(float* out) { out[0] = reinterpret_cast<float4*>(out + 1)->x; }

INSTANTIATE_TEST_SUITE_P(
    Planted, EmulatorDeathTest,
    testing::Values(PlantedFault{"exited_lane", shuffle_with_an_exited_lane, "exited or diverged"},
                    PlantedFault{"diverged_lane", shuffle_in_two_branches, "exited or diverged"},
                    PlantedFault{"lane_outside_mask", shuffle_from_outside_the_mask, "leaves out"},
                    PlantedFault{"skipped_barrier", skip_a_barrier, "wait at the barrier"},
                    PlantedFault{"global_overflow", write_past_the_end, "use-after-poison"},
                    PlantedFault{"shared_overflow", write_past_shared_memory, "heap-buffer-overflow"},
                    PlantedFault{"misaligned_load", load_a_misaligned_vector, "misaligned address"}),
    [](const auto& fault) { return std::string(fault.param.name); });

TEST(HostAccessDeathTest, ReadingDeviceMemoryCrashes) {
  const Device device(0);
  device.synchronise();
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile uint32_t*>(device.tickets())), "SEGV");
}

}  // namespace
}  // namespace metafuse::gpu
