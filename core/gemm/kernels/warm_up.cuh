// Starts fetching a block's first operands into L2 while the previous kernel is still ending. That is safe even if that
// kernel writes them, because its writes go to L2 too.
#pragma once

#include "gemm/kernels/launch.hpp"
#include "runtime/prefetch.cuh"

namespace gpuprim::gemm {

#if __CUDA_ARCH__ >= 900
inline constexpr bool kOverlapsKernels = true;
#else
inline constexpr bool kOverlapsKernels = false;
#endif

// `depth` is that of a step. `thread` counts the `threads` that call it together.
__device__ inline void warm_up(const Job& job, const Work& work, int depth, unsigned thread, int threads) {
  if (!kOverlapsKernels) return;
  constexpr int kSteps = 4;
  constexpr int kLineBytes = 128;
  const int first_k = work.first_step * depth;
  const int k = min(min(work.steps, kSteps) * depth, job.k - first_k);
  const auto fetch = [&](const Operand& operand, int index, int row, int rows) {
    const Matrix& matrix = operand.matrix;
    const bool k_major = operand.layout.row_major;
    const int size = matrix.dtype == Dtype::kF32 ? 4 : 2;
    const int bytes = operand.layout.contiguous && !operand.is_copy ? (k_major ? k : rows) * size : 0;
    const int64_t stride = (k_major ? matrix.row_stride : matrix.column_stride) * size;
    const char* corner = static_cast<const char*>(matrix.data) + matrix.offset(index, row, first_k) * size;
#pragma unroll 1
    for (int byte = static_cast<int>(thread % 2) * kLineBytes; byte < bytes; byte += 2 * kLineBytes) {
#pragma unroll 1
      for (auto line = static_cast<int>(thread / 2); line < (k_major ? rows : k); line += threads / 2) {
        prefetch_to_l2(corner + line * stride + byte);
      }
    }
  };
  // Of the blocks that share a part, only one asks for it.
  if (work.row == 0) fetch(job.b, work.b_index, work.column, work.column_end - work.column);
  if (work.column == 0) fetch(job.a, work.batch, work.row, work.row_end - work.row);
}

}  // namespace gpuprim::gemm
