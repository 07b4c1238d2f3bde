// The portable tensor-core kernel. Its small tiles also read misaligned operands in place, which on Hopper beats
// repacking when reading the large operand is the whole cost.
#include "gemm/kernels/mma.cuh"
#include "gemm/kernels/operand_stage.cuh"

namespace gpuprim::gemm {
namespace {

template <Member Of>
struct MmaMultiplier {
  static constexpr Member kMember = Of;
  using Grid = WarpGrid<Of.tile>;
  using A = OperandStage<Of.tile.m, Of.needs_alignment()>;
  using B = OperandStage<Of.tile.n, Of.needs_alignment()>;
  using Sums = typename Grid::Sums;
  static constexpr int kStageElements = A::kElements + B::kElements;
  static constexpr size_t kSharedBytes = std::max(2 * 2 * kStageElements, 4 * Of.tile.m * Grid::kPitch);

  template <bool F16>
  __device__ static void multiply(Sums& sums, const A& a, const B& b, const uint16_t* stage) {
#pragma unroll 2
    for (int k = 0; k < kStageDepth; k += 16) {
      Fragment columns[Grid::kAcross];
#pragma unroll
      for (int j = 0; j < Grid::kAcross; ++j) b.read(columns[j], stage + A::kElements, Grid::column() + 16 * j, k);
#pragma unroll
      for (int i = 0; i < Grid::kDown; ++i) {
        Fragment rows;
        a.read(rows, stage, Grid::row() + 16 * i, k);
#pragma unroll
        for (int j = 0; j < 2 * Grid::kAcross; ++j) mma<F16>(sums[i][j], rows, columns[j / 2], j % 2);
      }
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    A a(OperandLines<uint16_t>::of_a(job, work, kStageDepth), job.a);
    B b(OperandLines<uint16_t>::of_b(job, work, kStageDepth), job.b);
    Sums sums{};
    // Each turn fills one of two stages while it multiplies the other.
#pragma unroll 1
    for (int step = 0; step <= work.steps; ++step) {
      uint16_t* filling = reinterpret_cast<uint16_t*>(shared) + step % 2 * kStageElements;
      const uint16_t* full = reinterpret_cast<uint16_t*>(shared) + (1 - step % 2) * kStageElements;
      if (step < work.steps) {
        b.start(filling + A::kElements);
        a.start(filling);
        commit_copies();
      }
      if (step > 0) {
        job.a.matrix.dtype == Dtype::kF16 ? multiply<true>(sums, a, b, full) : multiply<false>(sums, a, b, full);
      }
      if (step < work.steps) {
        b.finish(filling + A::kElements);
        a.finish(filling);
        wait_for_copies();
      }
      __syncthreads();
    }
    Grid::spread(sums, shared);
  }
};

}  // namespace

void launch_mma(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kMma, MmaMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
