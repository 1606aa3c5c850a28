// A few floats in one thread's registers, moved 16 bytes at a time, and the element-wise formulas.
#pragma once

#include <cmath>

#include "kernels/cuda/intrinsics.h"
#include "kernels/math/constants.h"

namespace metafuse::gpu {

using Value = float;
__device__ inline float exp_of(float x) { return expf(x); }
__device__ inline float sqrt_of(float x) { return sqrtf(x); }
__device__ inline float log1p_of(float x) { return log1pf(x); }
__device__ inline float select(bool condition, float yes, float no) { return condition ? yes : no; }

#define MF_FORMULA __device__ inline
#include "kernels/math/formulas.inl"
#undef MF_FORMULA

inline constexpr int32_t kQuad = 4;

/// Index it only in loops of constant length, which unroll; otherwise it leaves the registers.
template <int32_t N>
struct alignas(N % kQuad == 0 ? 16 : 4) Floats {
  float values[N];

  __device__ float& operator[](int32_t index) { return values[index]; }
  __device__ float operator[](int32_t index) const { return values[index]; }

  __device__ void add(float factor, const Floats& other) {
    for (int32_t k = 0; k < N; ++k) values[k] += factor * other[k];
  }
  __device__ void operator+=(const Floats& other) { add(1, other); }

  __device__ Floats operator*(float factor) const {
    Floats product{};
    for (int32_t k = 0; k < N; ++k) product[k] = factor * values[k];
    return product;
  }

  __device__ Floats operator*(const Floats& other) const {
    Floats product{};
    for (int32_t k = 0; k < N; ++k) product[k] = values[k] * other[k];
    return product;
  }

  __device__ float dot(const Floats& other) const {
    float sum = 0;
    for (int32_t k = 0; k < N; ++k) sum += values[k] * other[k];
    return sum;
  }
};

using Quad = Floats<kQuad>;

/// Two sums that are taken together.
struct QuadPair {
  Quad first, second;

  __device__ void operator+=(const QuadPair& other) {
    first += other.first;
    second += other.second;
  }
};

/// Rows are aligned and padded, so any row or matrix can be read as whole quads.
__device__ inline Quad* quads(float* values) { return reinterpret_cast<Quad*>(values); }
__device__ inline const Quad* quads(const float* values) { return reinterpret_cast<const Quad*>(values); }

/// The quads of a row that hold more than padding.
MF_HOST_DEVICE inline int32_t used_quads(int32_t columns) {
  return static_cast<int32_t>(ceil_div(columns, kQuad));
}

/// All of a matrix's quads, padding included.
template <class T>
MF_HOST_DEVICE int64_t all_quads(Matrix<T> matrix) {
  return matrix.flat().size / kQuad;
}

}  // namespace metafuse::gpu
