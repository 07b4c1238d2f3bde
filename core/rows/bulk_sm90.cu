// Copies rows with TMA's bulk copies: each lane moves a row, or a piece of a long one, to shared memory and out again.
#include <cuda/ptx>

#include "rows/slab.cuh"

namespace gpuprim::rows {
namespace {

namespace ptx = cuda::ptx;

constexpr int kWarps = kMaxThreads / kWarpLanes;

__global__ void __launch_bounds__(kMaxThreads)
    copy_in_bulk(const __grid_constant__ Slab slab, Digit piece_in_row, int pieces_per_warp) {
  __shared__ alignas(128) char buffers[kWarps][kBulkBytesPerWarp];
  __shared__ uint64_t barriers[kWarps];
  const int lane = threadIdx.x % kWarpLanes;
  uint64_t* landed = &barriers[threadIdx.x / kWarpLanes];
  if (lane == 0) ptx::mbarrier_init(landed, 1U);
  ptx::fence_proxy_async(ptx::space_shared);
  __syncwarp();

  const int pieces = begin_slab(slab) * piece_in_row.count();
  unsigned phase = 0;
  for_each_warp_batch(pieces, pieces_per_warp, [&](int first) {
    int row = first + lane;
    const bool active = lane < pieces_per_warp && row < pieces;
    const int offset = piece_in_row.take(row) * kBulkBytesPerWarp;
    const Run run = active ? checked_run_of(slab, row) : Run{};
    const unsigned bytes = max(min(run.bytes - offset, kBulkBytesPerWarp), 0);
    char* buffer = buffers[threadIdx.x / kWarpLanes] + (active ? lane * slab.row_bytes : 0);

    const unsigned all_bytes = __reduce_add_sync(~0U, bytes);
    if (lane == 0)
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, landed, all_bytes);
    if (bytes != 0) {
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, buffer, &global_word<char>(run.source + offset), bytes,
                         landed);
    }
    while (!ptx::mbarrier_try_wait_parity(landed, phase)) {
    }
    phase ^= 1;
    if (bytes != 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, &global_word<char>(run.destination + offset), buffer,
                         bytes);
    }
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
  });
}

}  // namespace

void launch_bulk(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape) {
  queue.launch(copy_in_bulk, shape, slab, Digit(plan.pieces_per_row), plan.pieces_per_warp);
}

}  // namespace gpuprim::rows
