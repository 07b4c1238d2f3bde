// Counts one range's keys by bucket.
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"
#include "partition/key_checker.cuh"
#include "scan/caching.cuh"

namespace gpuprim::partition {
namespace {

constexpr int kThreads = 256;
constexpr int kBatch = 16;  // Loads in flight per thread.

// Copies the keys too, if Narrow is narrower than they are.
template <class Bits, class Narrow>
__global__ __launch_bounds__(kThreads) void count_kernel(Pass pass, Counts counts, FaultWord faults) {
  using Key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
  constexpr bool kCopies = sizeof(Narrow) < sizeof(Bits);
  __shared__ unsigned histogram[kMaxCountedBuckets + 1];  // Dropped keys count after the last.
  for (int bucket = threadIdx.x; bucket <= pass.buckets; bucket += kThreads) histogram[bucket] = 0;
  __syncthreads();

  wait_for_previous_kernel();
  allow_next_kernel();
  // Backwards, which leaves in L2 the keys that the placing kernel wants first.
  const int index = counts.ranges - 1 - static_cast<int>(blockIdx.x);
  const int64_t items = pass.length.read(faults, blockIdx.x == 0 && threadIdx.x == 0);
  const Range range = counts.range(pass.length, items, index);
  const Keys& keys = pass.keys;
  KeyChecker checker(keys);
  const auto count_batch = [&](int64_t first, auto exists) {
    const Bits* const mine = static_cast<const Bits*>(keys.data) + first;
    Key batch[kBatch];
    Key highest = 0;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const Bits* const key = mine + (i * kThreads);
      batch[i] = exists(i * kThreads) ? (kCopies ? load_streaming(key) : *key) : 0;
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (!exists(i * kThreads)) continue;
      const unsigned bucket = pass.bucket_of(batch[i]);
      atomicAdd(&histogram[bucket], 1);
      if (kCopies) static_cast<Narrow*>(counts.narrow_keys)[first + (i * kThreads)] = bucket;
      highest = max(highest, batch[i]);
    }
    if (highest < keys.limit) return;
#pragma unroll
    for (const Key key : batch) checker.check(key);
  };
  int64_t first = range.first;
  for (; first + (kThreads * kBatch) <= range.end; first += kThreads * kBatch) {
    count_batch(first + threadIdx.x, [](int /*offset*/) { return true; });
  }
  if (first < range.end) {
    const auto reach = static_cast<int>(range.end - first - threadIdx.x);
    count_batch(first + threadIdx.x, [&](int offset) { return offset < reach; });
  }
  checker.report(faults);
  __syncthreads();
  // Whole strips, since the later kernels read them whole.
  for (int bucket = threadIdx.x; bucket < round_up(pass.buckets, 1 << counts.column_bits); bucket += kThreads) {
    counts.counts[counts.cell(bucket, index)] = bucket < static_cast<int>(pass.digit.values) ? histogram[bucket] : 0;
  }
}

template <class Bits>
auto count_kernel_for(int narrow_bytes) {
  if constexpr (sizeof(Bits) >= 4) {
    if (narrow_bytes == 1) return count_kernel<Bits, uint8_t>;
    if (narrow_bytes == 2) return count_kernel<Bits, uint16_t>;
  }
  return count_kernel<Bits, Bits>;
}

}  // namespace

void launch_count(GpuQueue& queue, const Pass& pass, const Counts& counts, FaultWord faults, bool dependent) {
  pass.keys.visit([&]<class Bits>(const Bits* /*keys*/) {
    queue.launch(count_kernel_for<Bits>(counts.narrow_bytes),
                 {.grid = static_cast<unsigned>(counts.ranges), .block = kThreads, .dependent = dependent}, pass,
                 counts, faults);
  });
}

}  // namespace gpuprim::partition
