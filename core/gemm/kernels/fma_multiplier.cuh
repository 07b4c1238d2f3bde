// A tile of an f32 product by plain arithmetic.
#pragma once

#include "gemm/kernels/f32_steps.cuh"

namespace gpuprim::gemm {

// A thread has eight rows of one or two strips of four columns. A tile too small to occupy the block is summed by
// several teams of threads, each over its own part of a step.
template <Member Of>
struct FmaMultiplier {
  static constexpr Member kMember = Of;
  static constexpr int kRows = 8;
  static constexpr int kStrips = Of.tile.m > 64 ? 2 : 1;
  static constexpr int kStripPitch = Of.tile.n / kStrips;
  static constexpr int kAcross = kStripPitch / 4;
  static constexpr int kTeamThreads = Of.tile.m / kRows * kAcross;
  static constexpr int kTeams = kBlockThreads / kTeamThreads;
  static constexpr int kPitch = Of.tile.n + kSumPadding;
  static constexpr int kTileFloats = Of.tile.m * kPitch;

  using Step = F32Step<Of.tile>;
  using Sums = float[kRows][4 * kStrips];
  static constexpr size_t kSharedBytes = std::max(Step::kStages * sizeof(Step), sizeof(float) * kTeams * kTileFloats);

  // Where there are two rows of threads, neighbouring lanes share their columns: such pairs load at twice the rate.
  static constexpr int kPair = Of.tile.m > kRows ? 2 : 1;
  __device__ static unsigned team() { return threadIdx.x / kTeamThreads; }
  __device__ static unsigned row() {
    return (threadIdx.x % kTeamThreads / (kPair * kAcross) * kPair + threadIdx.x % kPair) * kRows;
  }
  __device__ static unsigned column() { return threadIdx.x / kPair % kAcross * 4; }
  static constexpr int column_offset(int index) { return index / 4 * kStripPitch + index % 4; }

  template <class Body>
  __device__ static void for_each_sum(Body body) {
#pragma unroll
    for (int i = 0; i < kRows * 4 * kStrips; ++i) body(i / (4 * kStrips), i % (4 * kStrips));
  }

  __device__ static void multiply(Sums& sums, const Step& step, int k_left) {
    constexpr int kShare = kF32Depth / kTeams;
    constexpr int kUnrolled = std::min(kShare, 8);
    constexpr bool kStopsEarly = Of.kernel == Kernel::kFma && kTeams == 1;  // As a stand-in it lacks the register.
    const int end = kStopsEarly ? min(k_left, kShare) : kShare;
#pragma unroll 1
    for (int first = 0; first < end; first += kUnrolled) {
#pragma unroll
      for (int i = 0; i < kUnrolled; ++i) {
        const unsigned k = team() * kShare + first + i;
        const auto* a = static_cast<const float*>(__builtin_assume_aligned(&step.a.values[k][row()], 16));
        const auto* b = static_cast<const float*>(__builtin_assume_aligned(&step.b.values[k][column()], 16));
        for_each_sum([&](int r, int c) { sums[r][c] = fmaf(a[r], b[column_offset(c)], sums[r][c]); });
      }
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    Sums sums{};
    Step::for_each(job, work, shared, [&](const Step& step, int k_left) { multiply(sums, step, k_left); });
    auto* ours =
        static_cast<float*>(__builtin_assume_aligned(shared + team() * kTileFloats + row() * kPitch + column(), 16));
    for_each_sum([&](int r, int c) { ours[r * kPitch + column_offset(c)] = sums[r][c]; });
    if constexpr (kTeams > 1) {
      __syncthreads();
      for (unsigned i = threadIdx.x; i < Of.tile.area(); i += kBlockThreads) {
        float* sum = shared + i / Of.tile.n * kPitch + i % Of.tile.n;
#pragma unroll
        for (int other = 1; other < kTeams; ++other) *sum += sum[other * kTileFloats];
      }
    }
  }
};

}  // namespace gpuprim::gemm
