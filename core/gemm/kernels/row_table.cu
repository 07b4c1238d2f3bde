// Turns group offsets and a length, which only the device knows, into the rows of tiles that the main kernel walks.
#include <cub/block/block_scan.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "gemm/kernels/launch.hpp"

namespace gpuprim::gemm {
namespace {

constexpr int kThreads = 256;

__device__ bool has_bad_offsets(const RowGroups& rows, FaultWord faults) {
  int64_t position = -1;
  for (int64_t group = threadIdx.x; group < rows.groups && position < 0; group += kThreads) {
    position = rows.bad_offset(group);
  }
  if (position >= 0) faults.raise(Fault::kBadOffsets, position);
  return __syncthreads_or(position >= 0 ? 1 : 0) != 0;
}

// One block. The table is for the `m` rows from `first_row` on, and counts from there.
__global__ __launch_bounds__(kThreads) void list_row_bands(RowGroups rows, int64_t first_row, int m, int height,
                                                           RowTable table, FaultWord faults) {
  using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan;
  __shared__ int bands_before[kThreads];
  __shared__ int starts[kThreads + 1];
  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t length = has_bad_offsets(rows, faults) ? 0 : rows.length.read(faults, threadIdx.x == 0);
  const auto start_of = [&](int64_t group) {
    const int64_t row = std::min(rows.start(std::min(group, rows.groups)), length);
    return static_cast<int>(std::min<int64_t>(std::max(row, first_row) - first_row, m));
  };

  const auto thread = static_cast<int>(threadIdx.x);
  int count = 0;
  for (int first_group = 0; first_group < rows.groups; first_group += kThreads) {
    const int start = start_of(first_group + thread);
    const int end = start_of(first_group + thread + 1);
    starts[thread + 1] = end;
    if (thread == 0) starts[0] = start;
    int bands = 0;
    Scan(scan).ExclusiveSum(ceil_div(end - start, height), bands_before[thread], bands);
    __syncthreads();
    for (int band = thread; band < bands; band += kThreads) {
      int group = 0;  // The last that starts at or before this band.
      for (int half = kThreads / 2; half > 0; half /= 2) group += bands_before[group + half] <= band ? half : 0;
      const int row = starts[group] + (band - bands_before[group]) * height;
      table.bands[count + band] = {row, std::min(row + height, starts[group + 1]), first_group + group,
                                   starts[group + 1] - starts[group] <= height};
    }
    count += bands;
    __syncthreads();
  }
  if (thread == 0) *table.count = count;
}

}  // namespace

void launch_row_table(GpuQueue& queue, const Problem& problem, const Schedule& schedule, FaultWord faults) {
  queue.launch(list_row_bands, {.grid = 1, .block = kThreads, .dependent = queue.dependent(true)}, problem.rows,
               problem.first_row, schedule.m, schedule.tile.m, schedule.table, faults);
}

}  // namespace gpuprim::gemm
