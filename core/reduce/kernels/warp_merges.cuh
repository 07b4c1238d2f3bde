// Ways through a whole warp that are shorter than five merges of states, for the operators' of_warp.
#pragma once

#include <cstdint>

#include "reduce/geometry.hpp"

namespace gpuprim::reduce {

inline constexpr unsigned kWholeWarp = ~0U;

// Every lane gets the same bits, if `combine` commutes.
template <class Number, class Combine>
__device__ Number butterfly(Number number, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    number = combine(number, __shfl_xor_sync(kWholeWarp, number, distance));
  }
  return number;
}

// Two products with a matrix of ones. The first adds groups of four lanes, and leaves each lane two of the eight sums.
__device__ inline double warp_sum(double term) {
  const auto product = [](double a, double b) {
    double2 result;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(result.x), "=d"(result.y)
                 : "d"(a), "d"(b), "d"(0.0));
    return result;
  };
  __syncwarp();
  const double2 groups = product(1, term);
  return product(groups.x + groups.y, 1).x;
}

// An unsigned number of the same order, with -0 below +0 and NaN above all.
__device__ inline uint32_t key_of(float value) {
  const uint32_t bits = __float_as_uint(value);
  return isnan(value) ? UINT32_MAX : bits ^ (static_cast<uint32_t>(static_cast<int32_t>(bits) >> 31) | 1U << 31);
}

__device__ inline uint32_t key_of(uint32_t key) { return key; }

// Propagates NaN.
__device__ inline float warp_max(float value) {
  const uint32_t key = __reduce_max_sync(kWholeWarp, key_of(value));
  return __uint_as_float(key >> 31 != 0 ? key ^ 1U << 31 : ~key);
}

}  // namespace gpuprim::reduce
