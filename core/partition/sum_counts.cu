// Turns a strip of buckets' counts into running sums over the ranges.
#include <gpuprim/compact.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"

namespace gpuprim::partition {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kMaxColumns = 1 << kMaxSummedColumnBits;

// A thread takes `rows` consecutive ranges of one bucket, and its neighbours the same of the next buckets.
__global__ __launch_bounds__(kMaxThreads) void sum_counts_kernel(Counts counts, int buckets, int rows) {
  constexpr int kBatch = 8;
  __shared__ uint64_t warp_sums[kMaxThreads / 32][kMaxColumns + 1];
  const int columns = 1 << counts.column_bits;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int warp = static_cast<int>(threadIdx.x / 32);
  const int column = lane & (columns - 1);
  const int bucket = (static_cast<int>(blockIdx.x) * columns) + column;
  const int first = static_cast<int>(threadIdx.x >> counts.column_bits) * rows;
  const int owned = bucket < buckets ? min(counts.ranges - first, rows) : 0;
  const int cell = counts.cell(bucket, first);
  const auto for_each_count = [&](auto body) {
    for (int row = 0; row < owned; row += kBatch) {
      uint32_t batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) batch[i] = row + i < owned ? counts.counts[cell + ((row + i) * columns)] : 0;
#pragma unroll
      for (int i = 0; i < kBatch; ++i) body(row + i, batch[i]);
    }
  };

  wait_for_previous_kernel();
  allow_next_kernel();
  uint64_t own = 0;
  for_each_count([&](int /*row*/, uint32_t count) { own += count; });
  uint64_t sum = own;
  for (int distance = columns; distance < 32; distance *= 2) {
    const uint64_t lower = __shfl_up_sync(~0U, sum, distance);
    if (lane >= distance) sum += lower;
  }
  if (lane >= 32 - columns) warp_sums[warp][column] = sum;
  __syncthreads();
  // Now a warp takes a bucket, and a lane a warp's sum.
  const int warps = static_cast<int>(blockDim.x / 32);
  for (int taken = warp; taken < columns; taken += warps) {
    const Prefix<uint64_t> prefix = warp_prefix(lane < warps ? warp_sums[lane][taken] : 0);
    warp_sums[lane][taken] = prefix.before;
    if (lane == 0) counts.totals[(blockIdx.x * columns) + taken] = prefix.total;
  }
  __syncthreads();
  sum += warp_sums[warp][column] - own;
  for_each_count([&](int row, uint32_t count) {
    if (row < owned) counts.sums[cell + (row * columns)] = sum;
    sum += count;
  });
}

}  // namespace

void launch_sum_counts(GpuQueue& queue, int buckets, const Counts& counts, bool dependent) {
  const int rows = ceil_div(counts.ranges << counts.column_bits, kMaxThreads);
  const auto threads = static_cast<unsigned>(round_up(ceil_div(counts.ranges, rows) << counts.column_bits, 32));
  const auto strips = static_cast<unsigned>(ceil_div(buckets, 1 << counts.column_bits));
  queue.launch(sum_counts_kernel, {.grid = strips, .block = threads, .dependent = dependent}, counts, buckets, rows);
}

}  // namespace gpuprim::partition
