// f32 on any card's tensor cores. The operands are read once, in place, and split into bf16 parts in registers.
#include "gemm/kernels/fma_multiplier.cuh"
#include "gemm/kernels/mma.cuh"
#include "gemm/kernels/parts.cuh"

namespace gpuprim::gemm {
namespace {

template <Member Of>
struct SplitMultiplier {
  static constexpr Member kMember = Of;
  using Grid = WarpGrid<Of.tile>;
  using Plain = FmaMultiplier<Of>;
  using Step = F32Step<Of.tile>;
  using Parts = Fragment[kSplitParts];
  static constexpr size_t kSharedBytes = Plain::kSharedBytes;

  // 16 rows by 16 of K. Gathers in `lost` the bits that the parts of tiny values cannot hold.
  template <int Rows>
  __device__ static void read(Parts& parts, const F32Stage<Rows>& stage, int row, int k, uint32_t& lost) {
    const float* corner = &stage.values[k + threadIdx.x % 4 * 2][row + threadIdx.x % 32 / 4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float* pair = corner + i / 2 * 8 * stage.kPitch + i % 2 * 8;
      lost |= split_pair(pair[0], pair[stage.kPitch], parts[0][i], parts[1][i], parts[2][i]);
    }
  }

  // Tensor cores truncate what they accumulate, so each 16 of K starts afresh and is added here.
  __device__ static void multiply(typename Grid::Sums& sums, const Step& step, uint32_t& lost) {
#pragma unroll 1
    for (int k = 0; k < kF32Depth; k += 16) {
      Parts columns[Grid::kAcross];
#pragma unroll
      for (int j = 0; j < Grid::kAcross; ++j) read(columns[j], step.b, Grid::column() + 16 * j, k, lost);
#pragma unroll
      for (int i = 0; i < Grid::kDown; ++i) {
        Parts rows;
        read(rows, step.a, Grid::row() + 16 * i, k, lost);
        float products[2 * Grid::kAcross][4]{};
        for_each_part_product([&](int a_part, int b_part) {
#pragma unroll
          for (int j = 0; j < 2 * Grid::kAcross; ++j)
            mma<false>(products[j], rows[a_part], columns[j / 2][b_part], j % 2);
        });
#pragma unroll
        for (int j = 0; j < 8 * Grid::kAcross; ++j) sums[i][j / 4][j % 4] += products[j / 4][j % 4];
      }
    }
  }

  __device__ static void sum_tile(const Job& job, const Work& work, float* shared) {
    typename Grid::Sums sums{};
    uint32_t lost = 0;
    Step::for_each(job, work, shared, [&](const Step& step, int /*k_left*/) { multiply(sums, step, lost); });
    if (parts_sufficed(&sums[0][0][0], sizeof(sums) / sizeof(float), lost)) {
      Grid::spread(sums, shared);
    } else {
      Plain::sum_tile(job, work, shared);
    }
  }
};

}  // namespace

void launch_mma_split(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kMmaSplit, SplitMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
