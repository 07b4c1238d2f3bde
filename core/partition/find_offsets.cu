// Finds where each bucket starts among the indices. Blocks share out the buckets, so skewed keys cost no more than even
// ones.
#include <algorithm>
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"

namespace gpuprim::partition {
namespace {

constexpr int kThreads = 256;
constexpr int kBatch = 4;  // Searches in flight per thread.
constexpr int kRoundBuckets = kThreads * kBatch;

template <class Key>
struct SortedKeys {
  const Problem& problem;

  __device__ unsigned operator[](unsigned position) const {
    // Indices are below 2^32, so the low half of a wide one will do.
    const size_t word = size_t{position} << (problem.indices.wide ? 1 : 0);
    const uint32_t index = static_cast<const uint32_t*>(problem.indices.data)[word];
    return static_cast<unsigned>(static_cast<const Key*>(problem.keys.data)[index]);
  }
};

// How many of the keys are below `bucket`. The warp's lanes probe 32 places at a time.
template <class Key>
__device__ unsigned count_below(SortedKeys<Key> keys, unsigned items, unsigned bucket) {
  unsigned first = 0;
  while (items != 0) {
    const unsigned step = (items / 32) + 1;
    const unsigned probe = ((threadIdx.x % 32) * step) + (step - 1);
    const unsigned skipped = step * __popc(__ballot_sync(~0U, probe < items && keys[first + probe] < bucket));
    first += skipped;
    items = min(items - skipped, step - 1);
  }
  return first;
}

// Two warps find the ends of the block's keys, and each thread then bisects those.
template <class Key>
__global__ __launch_bounds__(kThreads) void search_kernel(const __grid_constant__ Problem sorted, const int* needed,
                                                          unsigned block_buckets) {
  __shared__ unsigned ends[2];
  const SortedKeys<Key> keys{sorted};
  const unsigned first_bucket = blockIdx.x * block_buckets;
  const unsigned end_bucket = min(first_bucket + block_buckets, static_cast<unsigned>(sorted.offsets.size));
  wait_for_previous_kernel();
  allow_next_kernel();
  if (needed != nullptr && *needed == 0) return;
  if (const unsigned warp = threadIdx.x / 32; warp < 2) {
    const auto items = static_cast<unsigned>(sorted.length.read({}, false));
    const unsigned end = count_below(keys, items, warp == 0 ? first_bucket : end_bucket);
    if (threadIdx.x % 32 == 0) ends[warp] = end;
  }
  __syncthreads();

  for (unsigned first = first_bucket + threadIdx.x; first < end_bucket; first += kRoundBuckets) {
    const auto bucket = [&](int i) { return first + (i * kThreads); };
    unsigned offsets[kBatch];
#pragma unroll
    for (unsigned& offset : offsets) offset = ends[0];
    for (unsigned items = ends[1] - ends[0]; items != 0; items /= 2) {
      const unsigned half = items - (items / 2);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) offsets[i] += keys[offsets[i] + half - 1] < bucket(i) ? half : 0;
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (bucket(i) < end_bucket) sorted.offsets.store(bucket(i), offsets[i]);
    }
  }
}

}  // namespace

void launch_find_offsets(GpuQueue& queue, const Problem& sorted, const int* needed, bool dependent) {
  constexpr int kResidentBlocks = 8;
  constexpr int kMostRounds = 4;
  const int64_t waves =
      ceil_div(sorted.offsets.size, kRoundBuckets * kResidentBlocks * queue.properties().multiprocessors);
  const auto block_buckets = static_cast<unsigned>(std::min<int64_t>(waves, kMostRounds) * kRoundBuckets);
  const auto grid = static_cast<unsigned>(ceil_div(sorted.offsets.size, block_buckets));
  sorted.keys.visit([&]<class Key>(const Key* /*keys*/) {
    queue.launch(search_kernel<Key>, {.grid = grid, .block = kThreads, .dependent = dependent}, sorted, needed,
                 block_buckets);
  });
}

}  // namespace gpuprim::partition
