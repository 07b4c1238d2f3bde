// An f32 as the sum of three bf16 parts: high, middle and low.
#pragma once

#include "gemm/kernels/fragments.cuh"

namespace gpuprim::gemm {

// Returns 0 unless a value is so small that its low part loses bits.
__device__ inline uint32_t split_pair(float x, float y, uint32_t& high, uint32_t& middle, uint32_t& low) {
  const auto take = [&](uint32_t& part) {
    part = pack_pair<Dtype::kBf16>(x, y);
    const float2 taken = unpack_pair(Dtype::kBf16, part);
    x -= taken.x;
    y -= taken.y;
  };
  take(high);
  take(middle);
  low = __byte_perm(__float_as_uint(x), __float_as_uint(y), 0x7632);
  return (__float_as_uint(x) | __float_as_uint(y)) & 0xffffU;
}

// The whole block asks. An infinity, a NaN or an overflow among the parts leaves a sum that is not finite.
__device__ inline bool parts_sufficed(const float* sums, int count, uint32_t lost) {
  bool sound = lost == 0;
#pragma unroll
  for (int i = 0; i < count; ++i) sound &= isfinite(sums[i]);
  return __syncthreads_and(sound ? 1 : 0) != 0;
}

// Calls multiply(part of A, part of B) for the six largest of the nine products, smallest first.
template <class Multiply>
__device__ void for_each_part_product(Multiply multiply) {
#pragma unroll
  for (int order = 2; order >= 0; --order) {
#pragma unroll
    for (int a_part = 0; a_part <= order; ++a_part) multiply(a_part, order - a_part);
  }
}

}  // namespace gpuprim::gemm
