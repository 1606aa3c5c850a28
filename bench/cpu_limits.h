// Loops that do nothing but saturate one core, on its best instruction set.
#pragma once

#include <cstdint>

namespace metafuse::bench {

/// Runs independent chains of multiply-adds in registers, and returns the floating-point operations done.
int64_t multiply_add_in_registers(int64_t rounds);

/// These take a multiple of kReadBlock floats at an aligned address. The second reads and writes each.
inline constexpr int64_t kReadBlock = 256;
float read_floats(const float* values, int64_t count);
void negate_floats(float* values, int64_t count);

}  // namespace metafuse::bench
