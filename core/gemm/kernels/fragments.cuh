// 16-bit elements in registers: two to a word, and four 8 x 8 matrices to a warp's fragment.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <gpuprim/async_copy.cuh>

#include "runtime/dtype.hpp"

namespace gpuprim::gemm {

template <Dtype Type>
__device__ uint32_t pack_pair(float low, float high) {
  uint32_t pair = 0;
  if constexpr (Type == Dtype::kBf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

__device__ inline float2 unpack_pair(Dtype type, uint32_t pair) {
  if (type == Dtype::kBf16) return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)};
  return {__half2float(__ushort_as_half(pair & 0xffffU)), __half2float(__ushort_as_half(pair >> 16))};
}

// In loads and stores, lanes 8i to 8i + 7 give the rows of matrix i.
using Fragment = uint32_t[4];

__device__ inline void load_fragment(Fragment& to, const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

__device__ inline void load_fragment_transposed(Fragment& to, const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

// Needs sm_90.
__device__ inline void store_fragment(void* row, const Fragment& from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

}  // namespace gpuprim::gemm
