#include <algorithm>
#include <gpuprim/compact.cuh>

#include "support/cuda_check.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test {
namespace {

// The predicate returns the key itself, so most results are neither 0 nor 1.
template <class Counter>
__global__ void compact_shares(const int* keys, int items, int share, bool by_block, int* kept, Counter* counter) {
  __shared__ BlockPrefixStorage<Counter> storage;
  const auto keep = [&](int item) { return keys[item]; };
  const auto emit = [&](Counter slot, int item) { kept[slot] = item; };
  const unsigned warps = blockDim.x * blockDim.y / 32;
  const unsigned warp = ((threadIdx.y * blockDim.x) + threadIdx.x) / 32;
  const int first = static_cast<int>(by_block ? blockIdx.x : (blockIdx.x * warps) + warp) * share;
  if (by_block) {
    block_compact(first, min(first + share, items), keep, emit, counter, storage);
  } else {
    warp_compact(first, min(first + share, items), keep, emit, counter);
  }
}

__global__ void append_thread_numbers(int* list, unsigned* counter) {
  __shared__ BlockPrefixStorage<unsigned> storage;
  const unsigned count = threadIdx.x % 3;
  const unsigned first = block_append(count, counter, storage);
  for (unsigned i = 0; i < count; ++i) list[first + i] = static_cast<int>(threadIdx.x);
}

class CompactHeader : public GpuTest {
 protected:
  cudaStream_t stream() const { return static_cast<cudaStream_t>(queue().stream()); }

  template <class Counter>
  void check_shares(bool by_block, dim3 block, int share) {
    constexpr int kItems = 20'011;
    constexpr int kAlreadyThere = 3;
    std::vector<int> keys(kItems);
    std::vector<int> expected(kAlreadyThere, -1);
    for (int item = 0; item < kItems; ++item) {
      keys[item] = item * 7919 % 13 < 5 && item / 3000 != 2 ? (item - 9000) * 256 : 0;
      if (keys[item] != 0) expected.push_back(item);
    }
    const Buffer input(queue(), keys);
    const Buffer output(queue(), expected.size() * sizeof(int));
    const Buffer counter(queue(), std::vector<Counter>{kAlreadyThere});
    compact_shares<<<(kItems / share) + 2, block, 0, stream()>>>(input.data<int>(), kItems, share, by_block,
                                                                 output.data<int>(), counter.data<Counter>());
    must(cudaGetLastError());

    // Each share's items must be in order already.
    std::vector<int> found = output.read<int>();
    std::ranges::stable_sort(found, {}, [&](int item) { return item < 0 ? -1 : item / share; });
    EXPECT_EQ(found, expected);
    EXPECT_EQ(counter.read<Counter>()[0], static_cast<Counter>(expected.size()));
  }
};

TEST_F(CompactHeader, WarpsKeepTheirItemsInOrder) {
  check_shares<unsigned>(false, dim3(32), 1000);
  check_shares<int64_t>(false, dim3(8, 12), 129);
}

TEST_F(CompactHeader, BlocksKeepTheirItemsInOrder) {
  check_shares<unsigned>(true, dim3(1024), 9000);
  check_shares<int64_t>(true, dim3(8, 12), 1537);
}

TEST_F(CompactHeader, ThreadsAppendSeveralItemsEach) {
  constexpr int kThreads = 96;
  std::vector<int> expected;
  for (int thread = 0; thread < kThreads; ++thread) expected.insert(expected.end(), thread % 3, thread);
  const Buffer list(queue(), expected.size() * sizeof(int));
  const Buffer counter(queue(), std::vector<unsigned>{0});
  append_thread_numbers<<<1, kThreads, 0, stream()>>>(list.data<int>(), counter.data<unsigned>());
  EXPECT_EQ(list.read<int>(), expected);
}

}  // namespace
}  // namespace gpuprim::test
