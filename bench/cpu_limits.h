// Loops that do nothing but saturate one core, on its best instruction set.
#pragma once

#include <cstdint>

namespace metafuse::bench {

/// Runs independent chains of multiply-adds in registers, and returns the floating-point operations done.
int64_t multiply_add_in_registers(int64_t rounds);

/// Reads `count` floats, a multiple of kReadBlock, from an aligned address.
inline constexpr int64_t kReadBlock = 256;
float read_floats(const float* values, int64_t count);

}  // namespace metafuse::bench
