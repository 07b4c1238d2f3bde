// f32 by plain arithmetic, reading operands of any strides in place: for small and skinny products, for values that do
// not survive the split into bf16 parts, and for cards without wgmma.
#include <gpuprim/async_copy.cuh>

#include "gemm/kernels/block_gemm.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kDepth = 32;
constexpr int kStages = 3;
constexpr int kThreadRows = 8;
constexpr int kThreadColumns = 4;

// One step of an operand, with K as the outer axis however it lies in global memory.
template <int Rows>
struct OperandStage {
  alignas(16) float values[kDepth][Rows + 4];

  __device__ void start_loading(OperandLines<float>& lines) {
    const unsigned thread = threadIdx.x;
    const auto element = static_cast<int>(lines.k_major ? thread % kDepth : thread % Rows);
    const auto line = static_cast<int>(lines.k_major ? thread / kDepth : thread / Rows);
    const int line_step = lines.k_major ? kBlockThreads / kDepth : kBlockThreads / Rows;
    const int lines_left = element < lines.line_length() ? lines.lines() - line : 0;
    const float* from = lines.at(line, element);
    float* to = lines.k_major ? &values[element][line] : &values[line][element];
#pragma unroll
    for (int i = 0; i < Rows * kDepth / kBlockThreads; ++i) {
      copy_async<4>(to, from, i * line_step < lines_left ? 4 : 0);
      from += line_step * lines.line_stride;
      to += lines.k_major ? line_step : line_step * (Rows + 4);
    }
    lines.advance(kDepth);
  }
};

// A tile too small to occupy the block is summed by several teams of threads, each over its own part of a step.
template <Member Of>
struct FmaMultiplier {
  static constexpr Member kMember = Of;
  static constexpr int kAcross = Of.tile.n / kThreadColumns;
  static constexpr int kTeamThreads = Of.tile.m / kThreadRows * kAcross;
  static constexpr int kTeams = kBlockThreads / kTeamThreads;
  static constexpr int kPitch = Of.tile.n + kSumPadding;
  static constexpr int kTileFloats = Of.tile.m * kPitch;

  struct Stage {
    OperandStage<Of.tile.m> a;
    OperandStage<Of.tile.n> b;
  };
  using Sums = float[kThreadRows][kThreadColumns];
  static constexpr size_t kSharedBytes = std::max(kStages * sizeof(Stage), sizeof(float) * kTeams * kTileFloats);

  __device__ static unsigned team() { return threadIdx.x / kTeamThreads; }
  __device__ static unsigned row() { return threadIdx.x % kTeamThreads / kAcross * kThreadRows; }
  __device__ static unsigned column() { return threadIdx.x % kAcross * kThreadColumns; }

  // Adding whole steps keeps the chains of roundings short.
  __device__ static void multiply(Sums& sums, const Stage& stage) {
    Sums products{};
#pragma unroll 8
    for (int i = 0; i < kDepth / kTeams; ++i) {
      const unsigned k = team() * (kDepth / kTeams) + i;
      const auto* a = static_cast<const float*>(__builtin_assume_aligned(&stage.a.values[k][row()], 16));
      const auto* b = static_cast<const float*>(__builtin_assume_aligned(&stage.b.values[k][column()], 16));
      for_each_sum([&](int r, int c) { products[r][c] = fmaf(a[r], b[c], products[r][c]); });
    }
    for_each_sum([&](int r, int c) { sums[r][c] += products[r][c]; });
  }

  template <class Body>
  __device__ static void for_each_sum(Body body) {
#pragma unroll
    for (int i = 0; i < kThreadRows * kThreadColumns; ++i) body(i / kThreadColumns, i % kThreadColumns);
  }

  __device__ static void add_teams(const Sums& sums, float* shared) {
    auto* ours =
        static_cast<float*>(__builtin_assume_aligned(shared + team() * kTileFloats + row() * kPitch + column(), 16));
    for_each_sum([&](int r, int c) { ours[r * kPitch + c] = sums[r][c]; });
    if constexpr (kTeams > 1) {
      __syncthreads();
      for (unsigned i = threadIdx.x; i < Of.tile.area(); i += kBlockThreads) {
        float* sum = shared + i / Of.tile.n * kPitch + i % Of.tile.n;
#pragma unroll
        for (int other = 1; other < kTeams; ++other) *sum += sum[other * kTileFloats];
      }
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    auto* stages = reinterpret_cast<Stage*>(shared);
    auto a = OperandLines<float>::of_a(job, work, kDepth);
    auto b = OperandLines<float>::of_b(job, work, kDepth);
    Sums sums{};
#pragma unroll 1
    for (int step = 1 - kStages; step < work.steps; ++step) {
      if (step >= 0) wait_for_copies<kStages - 2>();
      __syncthreads();
      if (const int ahead = step + kStages - 1; ahead < work.steps) {
        stages[ahead % kStages].b.start_loading(b);
        stages[ahead % kStages].a.start_loading(a);
      }
      commit_copies();
      if (step >= 0) multiply(sums, stages[step % kStages]);
    }
    __syncthreads();
    add_teams(sums, shared);
  }
};

}  // namespace

void launch_fma(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kFma, FmaMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
