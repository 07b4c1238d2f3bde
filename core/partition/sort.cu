// Partition for many buckets: CUB sorts (bucket, index) pairs, with one more bucket for all that is dropped.
#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "partition/kernels.hpp"
#include "partition/key_checker.cuh"

namespace gpuprim::partition {
namespace {

constexpr int kThreads = 256;

__device__ int64_t thread_in_grid() { return (int64_t{blockIdx.x} * kThreads) + threadIdx.x; }

LaunchShape one_thread_each(int64_t count) {
  return {.grid = static_cast<unsigned>(std::max<int64_t>(ceil_div(count, kThreads), 1)), .block = kThreads};
}

__global__ void make_pairs_kernel(Problem problem, uint32_t* buckets, uint32_t* indices, FaultWord faults) {
  const int64_t item = thread_in_grid();
  const bool exists = item < problem.length.read(faults, item == 0);
  uint64_t key = 0;
  if (exists) problem.keys.visit([&](const auto* keys) { key = keys[item]; });
  KeyChecker checker(problem.keys);
  checker.check(key);
  checker.report(faults);
  if (item >= problem.length.bound) return;
  buckets[item] = exists && key < problem.keys.limit ? key : problem.buckets;
  indices[item] = item;
}

__global__ void write_outputs_kernel(Problem problem, const uint32_t* buckets, const uint32_t* indices) {
  const int64_t position = thread_in_grid();
  if (position < problem.length.bound && buckets[position] < static_cast<uint32_t>(problem.buckets)) {
    problem.indices.store(position, indices[position]);
  }
  if (position > problem.buckets) return;
  int64_t low = 0;
  for (int64_t high = problem.length.bound; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (buckets[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  problem.offsets.store(position, low);
}

}  // namespace

void launch_sort(GpuQueue& queue, const Problem& problem, FaultWord faults) {
  const auto items = static_cast<uint32_t>(problem.length.bound);
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(problem.buckets)));
  cub::DoubleBuffer<uint32_t> buckets;
  cub::DoubleBuffer<uint32_t> indices;
  size_t sort_bytes = 0;
  const auto sort = [&](void* storage) {
    check(cub::DeviceRadixSort::SortPairs(storage, sort_bytes, buckets, indices, items, 0, bits, queue.stream()),
          "sort the keys");
  };
  // CUB remembers for good a failure of its own first query, such as running out of memory while loading.
  int ptx_version = 0;
  check(cub::PtxVersionUncached(ptx_version), "load the sort");
  sort(nullptr);

  const size_t array = round_up(size_t{items}, 64);
  auto* const scratch = static_cast<uint32_t*>(queue.bulk_scratch((4 * array * sizeof(uint32_t)) + sort_bytes));
  buckets = {scratch, scratch + array};
  indices = {scratch + (2 * array), scratch + (3 * array)};
  queue.launch(make_pairs_kernel, one_thread_each(items), problem, buckets.Current(), indices.Current(), faults);
  sort(scratch + (4 * array));
  queue.launch(write_outputs_kernel, one_thread_each(std::max<int64_t>(items, problem.offsets.size)), problem,
               buckets.Current(), indices.Current());
}

}  // namespace gpuprim::partition
