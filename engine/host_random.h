#pragma once

#include <cstdint>

#include "kernels/math/random.h"

namespace metafuse {

/// Philox as a generator for the standard library's distributions and shuffles.
class HostRandom {
 public:
  using result_type = uint32_t;

  HostRandom(RandomSource source, Purpose purpose) : source_(source), purpose_(purpose) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT32_MAX; }

  result_type operator()() {
    if (drawn_ % 4 == 0) words_ = source_.draw(purpose_, drawn_ / 4);
    return words_.v[drawn_++ % 4];
  }

 private:
  RandomSource source_;
  Purpose purpose_;
  RandomWords words_{};
  uint64_t drawn_ = 0;
};

}  // namespace metafuse
