// Adds the partial sums of tiles whose K was sliced, in a fixed order. No block waits for another.
#include <bit>
#include <gpuprim/dependent_launch.cuh>

#include "gemm/kernels/epilogue.cuh"

namespace gpuprim::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kInFlight = 8;

__device__ void add(float (&sums)[4], float4 more) {
  sums[0] += more.x;
  sums[1] += more.y;
  sums[2] += more.z;
  sums[3] += more.w;
}

// A thread has four adjacent sums. Threads that differ only in y share them, and each take every blockDim.y-th slice.
__global__ __launch_bounds__(kThreads) void sum_slices(const __grid_constant__ Job job) {
  __shared__ float4 shares[kThreads];
  wait_for_previous_kernel();
  allow_next_kernel();
  const Schedule schedule = job.schedule.resolve();
  if (static_cast<int>(blockIdx.y) >= schedule.sliced_tiles()) return;
  const Work work = schedule.work(schedule.whole_tiles + static_cast<int>(blockIdx.y));
  const unsigned first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int row = work.row + static_cast<int>(first / schedule.tile.n);
  const int column = work.column + static_cast<int>(first % schedule.tile.n);
  const bool exists = row < work.row_end && column < work.column_end;

  const float* partials = job.partials + int64_t{work.slot} * schedule.tile.area() + first;
  const int64_t next_slice = int64_t{schedule.sliced_tiles()} * schedule.tile.area();
  const auto sharers = static_cast<int>(blockDim.y);
  float sums[4]{};
  for (auto slice = static_cast<int>(threadIdx.y); exists && slice < schedule.slices;) {
    float4 loaded[kInFlight]{};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i, slice += sharers) {
      if (slice < schedule.slices) loaded[i] = *reinterpret_cast<const float4*>(partials + slice * next_slice);
    }
#pragma unroll
    for (const float4& more : loaded) add(sums, more);
  }
  if (sharers > 1) {
    shares[threadIdx.y * blockDim.x + threadIdx.x] = {sums[0], sums[1], sums[2], sums[3]};
    __syncthreads();
    if (threadIdx.y != 0) return;
    for (int other = 1; other < sharers; ++other) add(sums, shares[other * blockDim.x + threadIdx.x]);
  }
  if (exists) finish(sums, job.epilogue, work, Run{row, column, 0, 1, work.column_end - column});
}

}  // namespace

void launch_sum_slices(GpuQueue& queue, const Job& job) {
  const Schedule& schedule = job.schedule;
  const int sharers = std::min<int>(std::bit_ceil<unsigned>(ceil_div(schedule.slices, kInFlight)), 16);
  const int width = kThreads / sharers;
  const int sums = std::min(schedule.tile.m, schedule.m) * schedule.tile.n;
  const LaunchShape shape{.grid = dim3(ceil_div(sums, 4 * width), schedule.sliced_tiles()),
                          .block = dim3(width, sharers),
                          .dependent = queue.dependent(true)};
  queue.launch(sum_slices, shape, job);
}

}  // namespace gpuprim::gemm
