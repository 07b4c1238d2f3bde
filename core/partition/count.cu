// Counts one range's keys by bucket.
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"

namespace gpuprim::partition {
namespace {

constexpr int kThreads = 256;
constexpr int kBatch = 16;  // Loads in flight per thread.

template <class Bits>
__global__ __launch_bounds__(kThreads) void count_kernel(Problem problem, Counts counts, FaultWord faults) {
  using Key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
  __shared__ unsigned histogram[kMaxCountedBuckets];
  for (int bucket = threadIdx.x; bucket < problem.buckets; bucket += kThreads) histogram[bucket] = 0;
  __syncthreads();

  wait_for_previous_kernel();
  allow_next_kernel();
  // Backwards, which leaves in L2 the keys that the placing kernel wants first.
  const int index = counts.ranges - 1 - static_cast<int>(blockIdx.x);
  const int64_t items = problem.length.read(faults, blockIdx.x == 0 && threadIdx.x == 0);
  const Range range = counts.range(problem.length, items, index);
  const Keys& keys = problem.keys;
  Key lowest_dropped = ~Key{0};  // Those too large come before the negative ones.
  bool dropped = false;
  for (int64_t first = range.first; first < range.end; first += kThreads * kBatch) {
    const Bits* const mine = static_cast<const Bits*>(keys.data) + first + threadIdx.x;
    const int reach = static_cast<int>(min(range.end - first, int64_t{kThreads * kBatch}) - threadIdx.x);
    Key batch[kBatch];
    Key highest = 0;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = i * kThreads < reach ? mine[i * kThreads] : 0;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i * kThreads < reach && batch[i] < keys.limit) atomicAdd(&histogram[batch[i]], 1);
      highest = max(highest, batch[i]);
    }
    if (highest < keys.limit) continue;
    dropped = true;
#pragma unroll
    for (const Key key : batch) lowest_dropped = key >= keys.limit ? min(lowest_dropped, key) : lowest_dropped;
  }
  keys.report_from_warp(dropped ? lowest_dropped : 0, faults);
  __syncthreads();
  for (int bucket = threadIdx.x; bucket < problem.buckets; bucket += kThreads) {
    counts.counts[(bucket * counts.ranges) + index] = histogram[bucket];
  }
}

}  // namespace

void launch_count(GpuQueue& queue, const Problem& problem, const Counts& counts, FaultWord faults, bool dependent) {
  problem.keys.visit([&]<class Bits>(const Bits* /*keys*/) {
    queue.launch(count_kernel<Bits>,
                 {.grid = static_cast<unsigned>(counts.ranges), .block = kThreads, .dependent = dependent}, problem,
                 counts, faults);
  });
}

}  // namespace gpuprim::partition
