// Turns one bucket's counts into their running sum.
#include <gpuprim/compact.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"

namespace gpuprim::partition {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kMostPerThread = kMaxRanges / kMaxThreads;

__global__ __launch_bounds__(kMaxThreads) void sum_counts_kernel(Counts counts, int per_thread) {
  __shared__ BlockPrefixStorage<uint64_t> storage;
  const int first = static_cast<int>(threadIdx.x) * per_thread;
  const int owned = min(counts.ranges - first, per_thread);
  const unsigned cell = (blockIdx.x * counts.ranges) + first;

  wait_for_previous_kernel();
  allow_next_kernel();
  uint32_t own[kMostPerThread];
  uint64_t sum = 0;
#pragma unroll
  for (int i = 0; i < kMostPerThread; ++i) own[i] = i < owned ? counts.counts[cell + i] : 0;
#pragma unroll
  for (const uint32_t count : own) sum += count;
  const Prefix<uint64_t> prefix = block_prefix(sum, storage);
  sum = prefix.before;
#pragma unroll
  for (int i = 0; i < kMostPerThread; ++i) {
    if (i < owned) counts.sums[cell + i] = sum;
    sum += own[i];
  }
  if (threadIdx.x == 0) counts.totals[blockIdx.x] = prefix.total;
}

}  // namespace

void launch_sum_counts(GpuQueue& queue, int buckets, const Counts& counts, bool dependent) {
  const int per_thread = ceil_div(counts.ranges, kMaxThreads);
  const auto threads = static_cast<unsigned>(round_up(ceil_div(counts.ranges, per_thread), 32));
  queue.launch(sum_counts_kernel, {.grid = static_cast<unsigned>(buckets), .block = threads, .dependent = dependent},
               counts, per_thread);
}

}  // namespace gpuprim::partition
