// Runs a kernel's threads on the CPU, one at a time, and checks how they wait for each other.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

// CUDA defines these as globals, so the emulator must. Only it writes them.
inline uint3 threadIdx;
inline uint3 blockIdx;

namespace metafuse::simt {

inline constexpr uint32_t kWarpSize = 32;

/// The order in which blocks start, and in which a block's threads run between two waits.
enum class Order : std::uint8_t { forwards, backwards, shuffled };

/// Reports a fault that would be undefined behaviour on a GPU, and aborts.
[[noreturn]] void fail(const std::string& message);

void run_grid(dim3 grid, uint32_t block_threads, Order order, const std::function<void()>& kernel);

/// The place of a call. Threads that wait for each other must do so at the same one.
struct Site {
  const char* file;
  int line;

  static Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
  bool operator==(const Site&) const = default;
};

// The rest is for the running thread.

void wait_for_block(Site site);

struct Exchanged {
  uint64_t value;   ///< The source lane's.
  uint32_t ballot;  ///< The lanes whose value was not zero.
};

/// Waits until every lane in `mask` has come to the same call.
Exchanged exchange_in_warp(uint32_t mask, uint64_t value, uint32_t source_lane, Site site);

/// The block's heap allocation under this key, which starts with every float a NaN.
void* block_memory(const void* key, size_t bytes);

}  // namespace metafuse::simt
