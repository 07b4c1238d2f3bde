// f32 by plain arithmetic: for a short K, for very few rows, and for values that do not survive a split.
#include "gemm/kernels/fma_multiplier.cuh"

namespace gpuprim::gemm {

void launch_fma(GpuQueue& queue, const Plan& plan, const Job& job) {
  launch_block_gemm<Kernel::kFma, FmaMultiplier>(queue, plan, job);
}

}  // namespace gpuprim::gemm
