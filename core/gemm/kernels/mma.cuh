// The tensor-core instruction of sm_80 and later, and how a block's warps share a tile.
#pragma once

#include "gemm/kernels/block_gemm.cuh"
#include "gemm/kernels/fragments.cuh"

namespace gpuprim::gemm {

#define GPUPRIM_MMA(type)                                                             \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[half]), "r"(b[half + 2]))

// 16 x 8 sums, from one half of B's fragment.
template <bool F16>
__device__ void mma(float (&sums)[4], const Fragment& a, const Fragment& b, int half) {
  if constexpr (F16) {
    GPUPRIM_MMA("f16");
  } else {
    GPUPRIM_MMA("bf16");
  }
}

template <TileShape Tile>
struct WarpGrid {
  static constexpr int kWarpsDown = Tile.m > 32 ? 2 : 1;
  static constexpr int kWarpsAcross = kBlockThreads / 32 / kWarpsDown;
  static constexpr int kDown = Tile.m / kWarpsDown / 16;  // Fragments for each warp.
  static constexpr int kAcross = Tile.n / kWarpsAcross / 16;
  static constexpr int kPitch = Tile.n + kSumPadding;
  using Sums = float[kDown][2 * kAcross][4];

  __device__ static int row() { return static_cast<int>(threadIdx.x / 32 / kWarpsAcross * kDown * 16); }
  __device__ static int column() { return static_cast<int>(threadIdx.x / 32 % kWarpsAcross * kAcross * 16); }

  __device__ static void spread(const Sums& sums, float* tile) {
#pragma unroll
    for (int i = 0; i < kDown; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * kAcross; ++j) {
        spread_fragment<kPitch>(tile + (row() + 16 * i) * kPitch + column() + 8 * j, sums[i][j]);
      }
    }
  }
};

}  // namespace gpuprim::gemm
