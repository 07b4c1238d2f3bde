// The kernels that write indices to their buckets.
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"
#include "partition/key_checker.cuh"
#include "partition/placer.cuh"
#include "runtime/prefetch.cuh"

namespace gpuprim::partition {
namespace {

#if __CUDA_ARCH__ >= 900
constexpr int kResidentTilesOfPairs = 3;
#else
constexpr int kResidentTilesOfPairs = 2;
#endif

// On a multiprocessor, as shared memory allows.
constexpr int resident_blocks(int bits, bool moves_keys) {
  if (bits > 9) return moves_keys ? 2 : 3;
  return moves_keys ? kResidentTilesOfPairs : 4;
}

// Otherwise the counting kernel's job.
__device__ void check_keys(const Keys& keys, int items, FaultWord faults) {
  KeyChecker checker(keys);
  keys.visit([&](const auto* data) {
#pragma unroll 8
    for (int item = threadIdx.x; item < items; item += kThreads) checker.check(data[item]);
  });
  checker.report(faults);
}

template <int kBits, bool kMovesKeys>
__global__ __launch_bounds__(kThreads, resident_blocks(kBits, kMovesKeys)) void place_kernel(
    const __grid_constant__ Pass pass, const __grid_constant__ Counts counts, int prefetch_ranges) {
  extern __shared__ uint4 memory[];
  Placer<kBits, kMovesKeys> placer(pass, *reinterpret_cast<Shared<kBits, kMovesKeys>*>(memory));

  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t items = pass.length.read({}, false);
  const Range range = counts.range(pass.length, items, blockIdx.x);
  if (range.first >= range.end && blockIdx.x != 0) return;
  placer.fetch_sums(counts);
  int64_t first = range.first;
  do {
    if (prefetch_ranges != 0 && threadIdx.x == 0) {
      const int64_t ahead = first + (prefetch_ranges * (range.end - range.first));
      const int64_t size = min(items - ahead, min(range.end - range.first, int64_t{kTileItems}));
      const int bytes = pass.keys.bytes;
      if (size > 0) prefetch_to_l2(static_cast<const std::byte*>(pass.keys.data) + (ahead * bytes), size * bytes);
    }
    placer.load(first, range.end);
    if (first == range.first) placer.start_from_sums();
    placer.write(static_cast<int>(placer.sort(first, false)), first);
    if constexpr (kMovesKeys) placer.write_whole_offsets(first, min(first + kTileItems, range.end), items);
    first += kTileItems;
  } while (first < range.end);
}

// A range is one tile at most. A single one has not been counted.
template <int kBits, bool kMovesKeys>
__global__ __launch_bounds__(kThreads, 2) void place_few_kernel(const __grid_constant__ Pass pass,
                                                                const __grid_constant__ Counts counts,
                                                                FaultWord faults) {
  extern __shared__ uint4 memory[];
  Placer<kBits, kMovesKeys> placer(pass, *reinterpret_cast<Shared<kBits, kMovesKeys>*>(memory));
  const bool only_tile = gridDim.x == 1;

  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t items = pass.length.read(faults, only_tile && threadIdx.x == 0);
  const Range range = counts.range(pass.length, items, blockIdx.x);
  placer.load(range.first, range.end);
  if (!only_tile) placer.start_from_counts(counts);
  const int kept = static_cast<int>(placer.sort(range.first, only_tile));
  placer.write(kept, range.first);
  if constexpr (kMovesKeys) placer.write_whole_offsets(range.first, range.end, items);
  if (only_tile && kept != items) check_keys(pass.keys, static_cast<int>(items), faults);
}

// Every block reads the only tile, and places the keys of its own slice of the buckets. One more block checks the keys.
template <int kBits>
__global__ __launch_bounds__(kThreads, 3) void place_slice_kernel(const __grid_constant__ Pass whole,
                                                                  FaultWord faults) {
  extern __shared__ uint4 memory[];
  constexpr int kBuckets = Shared<kBits, false>::kBuckets;
  const bool checks = blockIdx.x == 0;
  const int first_bucket = (static_cast<int>(blockIdx.x) - 1) * kBuckets;
  Pass slice = whole;
  slice.buckets = min(whole.buckets - first_bucket, kBuckets);
  slice.digit.values = max(min(static_cast<int>(whole.keys.limit) - first_bucket, kBuckets), 0);
  slice.offsets.data =
      static_cast<std::byte*>(whole.offsets.data) + (int64_t{first_bucket} * (whole.offsets.wide ? 8 : 4));
  Placer<kBits, false> placer(slice, *reinterpret_cast<Shared<kBits, false>*>(memory));

  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t items = whole.length.read(faults, checks && threadIdx.x == 0);
  if (checks) return check_keys(whole.keys, static_cast<int>(items), faults);
  placer.load(0, items);
  placer.skip_buckets(first_bucket);
  placer.write(static_cast<int>(placer.sort(0, true)), 0);
}

template <int kBits>
void launch_slices(GpuQueue& queue, const Pass& pass, FaultWord faults, bool dependent) {
  const auto slices = static_cast<unsigned>(ceil_div(pass.buckets, Shared<kBits, false>::kBuckets));
  queue.launch(
      place_slice_kernel<kBits>,
      {.grid = slices + 1, .block = kThreads, .shared_bytes = sizeof(Shared<kBits, false>), .dependent = dependent},
      pass, faults);
}

template <bool kMovesKeys, int kBits, int... kWider>
void launch_narrowest(GpuQueue& queue, const Pass& pass, const Counts& counts, const Plan& plan, FaultWord faults,
                      bool dependent) {
  if constexpr (sizeof...(kWider) > 0) {
    if (pass.buckets > Shared<kBits, kMovesKeys>::kBuckets) {
      return launch_narrowest<kMovesKeys, kWider...>(queue, pass, counts, plan, faults, dependent);
    }
  } else {
    static_assert(Shared<kBits, kMovesKeys>::kBuckets == kMaxCountedBuckets);
  }
  const LaunchShape shape{.grid = static_cast<unsigned>(counts.ranges),
                          .block = kThreads,
                          .shared_bytes = sizeof(Shared<kBits, kMovesKeys>),
                          .dependent = dependent};
  if (plan.method == Method::kFewTiles) {
    queue.launch(place_few_kernel<kBits, kMovesKeys>, shape, pass, counts, faults);
  } else {
    queue.launch(place_kernel<kBits, kMovesKeys>, shape, pass, counts, plan.prefetch_ranges);
  }
}

}  // namespace

void launch_place(GpuQueue& queue, const Pass& pass, const Counts& counts, const Plan& plan, FaultWord faults,
                  bool dependent) {
  if (plan.method == Method::kSlices) {
    static_assert(Shared<7, false>::kBuckets == kNarrowSliceBuckets);
    return (plan.narrow_slices ? launch_slices<7> : launch_slices<11>)(queue, pass, faults, dependent);
  }
  const auto launch = pass.moves_keys() ? launch_narrowest<true, 7, 9, 11> : launch_narrowest<false, 4, 7, 9, 11>;
  launch(queue, pass, counts, plan, faults, dependent);
}

}  // namespace gpuprim::partition
