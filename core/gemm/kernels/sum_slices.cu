// Adds the partial sums of tiles whose K was sliced, in a fixed order. No block waits for another.
#include <bit>
#include <gpuprim/dependent_launch.cuh>

#include "gemm/kernels/epilogue.cuh"

namespace gpuprim::gemm {
namespace {

// Small blocks without shared memory start beside the main kernel's, all over the GPU. Larger ones would crowd onto the
// few multiprocessors that it leaves idle.
constexpr int kThreads = 128;
constexpr int kInFlight = 8;

// A lane has four adjacent sums. The first `width` lanes of a warp have different ones; the others share them, and
// take the slices in turn.
__global__ __launch_bounds__(kThreads) void sum_slices(const __grid_constant__ Job job, unsigned width_shift) {
  const unsigned width = 1U << width_shift;
  const unsigned first = 4 * ((blockIdx.x * kThreads + threadIdx.x) / 32 * width + (threadIdx.x & (width - 1)));
  const auto down = static_cast<int>(first / job.schedule.tile.n);
  const auto across = static_cast<int>(first % job.schedule.tile.n);
  const bool early = job.schedule.known_on_host();
  if (!early) wait_for_previous_kernel();
  const Schedule schedule = job.schedule.resolve();
  const auto tile = static_cast<int>(blockIdx.y);
  const Work work = tile < schedule.sliced_tiles() ? schedule.work(schedule.whole_tiles + tile) : Work{};
  const int row = work.row + down;
  const int column = work.column + across;
  const bool exists = row < work.row_end && column < work.column_end;
  const float* partials = job.partials + int64_t{tile} * schedule.tile.area() + first;
  const int64_t next_slice = int64_t{schedule.sliced_tiles()} * schedule.tile.area();
  if (early) wait_for_previous_kernel();
  allow_next_kernel();

  const auto sharer = static_cast<int>(threadIdx.x % 32 >> width_shift);
  float sums[4]{};
  for (int slice = sharer; exists && slice < schedule.slices;) {
    float4 loaded[kInFlight]{};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i, slice += 32 >> width_shift) {
      if (slice < schedule.slices) loaded[i] = *reinterpret_cast<const float4*>(partials + slice * next_slice);
    }
#pragma unroll
    for (const float4& more : loaded) {
      sums[0] += more.x;
      sums[1] += more.y;
      sums[2] += more.z;
      sums[3] += more.w;
    }
  }
  for (unsigned distance = 16; distance >= width; distance /= 2) {
#pragma unroll
    for (float& sum : sums) sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (exists && sharer == 0) finish(sums, job.epilogue, work, Run{row, column, 0, 1, work.column_end - column});
}

}  // namespace

void launch_sum_slices(GpuQueue& queue, const Job& job) {
  const Schedule& schedule = job.schedule;
  const unsigned width = 32 / std::min(std::bit_ceil<unsigned>(ceil_div(schedule.slices, kInFlight)), 32U);
  const int sums = std::min(schedule.tile.m, schedule.m) * schedule.tile.n;
  const LaunchShape shape{.grid = dim3(ceil_div(sums, 4 * width * kThreads / 32), schedule.sliced_tiles()),
                          .block = kThreads,
                          .dependent = queue.dependent(true)};
  queue.launch(sum_slices, shape, job, std::countr_zero(width));
}

}  // namespace gpuprim::gemm
