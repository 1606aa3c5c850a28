// Neighbouring threads of a warp that take sums together, and the dot products of rows that they take.
#pragma once

#include <bit>

#include "kernels/cuda/floats.h"
#include "kernels/cuda/launch.h"

namespace metafuse::gpu {

/// Gives each thread the sums over its team, which is an aligned power of two of a warp's lanes.
/// The whole team calls it together; other teams may be elsewhere.
template <class T, int32_t N>
__device__ void sum_over_team(T (&values)[N], int32_t team_size) {
  const uint32_t first_lane = threadIdx.x % kWarpLanes & ~static_cast<uint32_t>(team_size - 1);
  const uint32_t mask = kAllLanes >> (kWarpLanes - team_size) << first_lane;
  for (int32_t distance = team_size / 2; distance > 0; distance /= 2) {
    for (T& value : values) value += __shfl_xor_sync(mask, value, distance);
  }
}

inline constexpr int32_t kOctet = 8;
using Octet = Floats<kOctet>;

/// A lane owns an octet of a row. A row too wide for a warp has several teams, each of which takes the whole
/// of a dot product, so that none waits for another.
struct RowTeams {
  int32_t octets = 0, team_size = 1;
  int32_t lanes = 0;  ///< Of all the row's teams. Those past the octets only help to sum.
};

inline RowTeams teams_for(int32_t columns) {
  const auto octets = static_cast<int32_t>(ceil_div(columns, kOctet));
  const auto size = std::min(kWarpLanes, static_cast<int32_t>(std::bit_ceil<uint32_t>(octets)));
  return {octets, size, static_cast<int32_t>(ceil_div(octets, size)) * size};
}

/// What a lane holds of a row that it compares with its own.
struct Compared {
  Octet values;
  const float* row;  ///< Null for a row of zeros.
};

/// One lane's hold on a row that is compared with many others.
class HeldRow {
 public:
  __device__ HeldRow(RowTeams teams, int32_t lane, const float* row)
      : teams_(teams), lane_(lane), row_(row), values_(load(row)) {}

  __device__ const Octet& values() const { return values_; }

  /// Only loads, so that several fetches are in flight before dots uses the first.
  __device__ Compared fetch(const float* other) const { return {load(other), other}; }

  /// The whole team calls it together.
  template <int32_t N>
  __device__ Floats<N> dots(const Compared (&others)[N]) const {
    Floats<N> sums;
    for (int32_t k = 0; k < N; ++k) sums[k] = values_.dot(others[k].values);
    if (teams_.lanes > teams_.team_size) {
#pragma unroll
      for (int32_t k = 0; k < N; ++k) sums[k] += dot_for_other_teams(others[k].row);
    }
    sum_over_team(sums.values, teams_.team_size);
    return sums;
  }

  /// Writes this lane's part of a row of the same width.
  __device__ void store(float* row, Octet values, Write write = Write::assign) const {
    if (lane_ >= teams_.octets) return;
    if (write == Write::add) values += load(row);
    reinterpret_cast<Octet*>(row)[lane_] = values;
  }

 private:
  __device__ static Octet octet_of(const float* row, int32_t index) {
    return reinterpret_cast<const Octet*>(row)[index];
  }
  __device__ Octet load(const float* row) const {
    return lane_ < teams_.octets ? octet_of(row, lane_) : Octet{};
  }

  /// Over the octets that this lane's counterparts in the row's other teams hold.
  __device__ float dot_for_other_teams(const float* other) const {
    float sum = 0;
    if (other == nullptr) return sum;
#pragma unroll 1
    for (int32_t octet = lane_ % kWarpLanes; octet < teams_.octets; octet += kWarpLanes) {
      if (octet != lane_) sum += octet_of(row_, octet).dot(octet_of(other, octet));
    }
    return sum;
  }

  RowTeams teams_;
  int32_t lane_;
  const float* row_;
  Octet values_;
};

}  // namespace metafuse::gpu
