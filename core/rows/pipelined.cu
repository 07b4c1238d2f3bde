// Copies rows with <gpuprim/row_copy.cuh>, as a heavier kernel would: each lane finds a row, and its warp copies them.
#include <gpuprim/row_copy.cuh>

#include "rows/slab.cuh"

namespace gpuprim::rows {
namespace {

template <int kStages, bool kDrained>
__global__ void __launch_bounds__(kMaxThreads)
    copy_through_pipeline(const __grid_constant__ Slab slab, int rows_per_warp) {
  using Copy = RowCopy<kStages, kWarpLanes, kVectorBytes, kDrained>;
  __shared__ typename Copy::Storage storage[kMaxThreads / kWarpLanes];
  const int rows = begin_slab(slab);
  const int lane = threadIdx.x % kWarpLanes;
  for_each_warp_batch(rows, rows_per_warp, [&](int first) {
    const Run run = lane < rows_per_warp && first + lane < rows ? checked_run_of(slab, first + lane) : Run{};
    Copy::copy(storage[threadIdx.x / kWarpLanes], reinterpret_cast<void*>(run.destination),
               reinterpret_cast<const void*>(run.source), slab.row_bytes);
  });
}

auto kernel_for(Method method) {
  if (method == Method::kDrained) return copy_through_pipeline<2, true>;
  if (method == Method::kStages2) return copy_through_pipeline<2, false>;
  if (method == Method::kStages4) return copy_through_pipeline<4, false>;
  return copy_through_pipeline<8, false>;
}

}  // namespace

void launch_pipelined(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape) {
  queue.launch(kernel_for(plan.method), shape, slab, plan.pieces_per_warp);
}

}  // namespace gpuprim::rows
