// Writes one range's indices to their buckets. It sorts a tile at a time in shared memory first, so that each bucket's
// share goes out as one run.
#include <gpuprim/async_copy.cuh>
#include <gpuprim/compact.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"
#include "partition/key_checker.cuh"
#include "partition/matcher.cuh"
#include "runtime/prefetch.cuh"
#include "scan/caching.cuh"

namespace gpuprim::partition {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr int kRounds = kTileItems / kThreads;     // Keys per thread in a whole tile.
constexpr int kRoundStep = kRangeStep / kThreads;  // A shorter tile has a multiple of this many rounds.

// Dropped keys are ranked as one more bucket, and then left out. It takes kBits to tell them all apart.
template <int kBits>
struct Shared {
  static constexpr int kBuckets = kBits > 8 ? 1 << (kBits - 1) : (1 << kBits) - 1;

  alignas(16) unsigned sorted[kTileItems];  // bucket << 16 | item
  std::byte* next[kBuckets];                // Where each bucket's next index goes.
  std::byte* origins[kBuckets];  // Where `sorted` would start if it were laid over the bucket's part of the output.
  // Each warp's count for each bucket, and then the place of its first such item. Both are in bytes of `sorted`.
  alignas(4) uint16_t counters[kWarps][round_up(kBuckets + 1, 2)];
  BlockPrefixStorage<unsigned> tile_prefix;
  BlockPrefixStorage<uint64_t> range_prefix;
};

template <int kBits>
class Placer {
 public:
  __device__ Placer(const Problem& problem, Shared<kBits>& shared) : problem_(problem), shared_(shared) {}

  __device__ void load(int64_t first, int64_t end) {
    const int items = static_cast<int>(max(min(end - first, int64_t{kTileItems}), int64_t{0}));
    rounds_ = ceil_div(items, kRangeStep) * kRoundStep;
    first_item_ = static_cast<int>((threadIdx.x / 32 * 32 * rounds_) + (threadIdx.x % 32));
    const int reach = min(items - first_item_, rounds_ * 32);
    problem_.keys.visit([&]<class Bits>(const Bits* keys) {
      const Bits* const mine = keys + first + first_item_;
      const auto key = [&](int round) -> unsigned {
        const Bits bits = load_streaming(mine + (round * 32));
        return sizeof(Bits) == 8 && uint64_t{bits} >> 32 != 0 ? ~0U : bits;
      };
      if (items == kTileItems) {
#pragma unroll
        for (int round = 0; round < kRounds; ++round) entries_[round] = key(round);
      } else {
#pragma unroll
        for (int round = 0; round < kRounds; ++round) entries_[round] = round * 32 < reach ? key(round) : ~0U;
      }
    });
  }

  // Both find where this range's share of each bucket starts. The first block also writes the offsets.
  __device__ void start_from_sums(const Counts& counts) const {
    start([&](int bucket) {
      return Prefix<uint64_t>{counts.sums[counts.cell(bucket, blockIdx.x)], counts.totals[bucket]};
    });
  }

  __device__ void start_from_counts(const Counts& counts) const {
    // The block reads whole rows at a time, so a thread always meets the same four buckets.
    constexpr int kBatch = 8;
    constexpr int kStepCells = 4 * kThreads;
    static_assert(kStepCells >= kMaxCountedBuckets && 2 * kStepCells <= kTileItems);
    const int columns = 1 << counts.column_bits;
    const int cells = counts.ranges * columns;
    const int earlier_cells = static_cast<int>(blockIdx.x) * columns;
    const auto add = [](uint4 a, uint4 b) { return uint4{a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; };
    Prefix<uint4> sums{};
#pragma unroll 2
    for (int first = static_cast<int>(4 * threadIdx.x); first < cells; first += kBatch * kStepCells) {
      uint4 batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int cell = first + (i * kStepCells);
        batch[i] = cell < cells ? __ldcg(reinterpret_cast<const uint4*>(counts.counts + cell)) : uint4{};
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        sums.total = add(sums.total, batch[i]);
        if (first + (i * kStepCells) < earlier_cells) sums.before = add(sums.before, batch[i]);
      }
    }
    unsigned* const befores = shared_.sorted;
    unsigned* const totals = shared_.sorted + kStepCells;
    reinterpret_cast<uint4*>(befores)[threadIdx.x] = sums.before;
    reinterpret_cast<uint4*>(totals)[threadIdx.x] = sums.total;
    __syncthreads();
    start([&](int bucket) {
      Prefix<unsigned> sum{};
#pragma unroll 8
      for (int cell = bucket; cell < kStepCells; cell += columns) {
        sum = {sum.before + befores[cell], sum.total + totals[cell]};
      }
      return sum;
    });
  }

  // Sorts the loaded keys, and returns how many have a bucket. For the only tile, this finds the starts too.
  __device__ unsigned sort(bool only_tile) {
    rank_in_warp();
    __syncthreads();
    const unsigned kept = counts_to_places(only_tile);
    __syncthreads();
    const unsigned first_dropped = problem_.keys.limit << 16;
    // Through a shuffle, or the compiler would work the address out again for every store.
    const unsigned sorted = __shfl_sync(~0U, shared_address(shared_.sorted), 0);
    // Two passes, or each load would wait for the store before it.
    for_each_round([&](unsigned& entry, int /*round*/) { entry += *at_byte(counters(), entry >> 15); });
    for_each_round([&](unsigned entry, int round) {
      if (entry < first_dropped) {
        *static_cast<unsigned*>(__cvta_shared_to_generic(sorted + (entry & 0xffff))) =
            __byte_perm(first_item_ + (round * 32), entry, 0x7610);
      }
    });
    __syncthreads();
    return kept;
  }

  __device__ void write(int kept, int64_t first) const {
    if (problem_.indices.wide) {
      write_as<uint64_t>(kept, first);
    } else {
      write_as<uint32_t>(kept, first);
    }
  }

  template <class Index>
  __device__ void write_as(int kept, int64_t first) const {
    constexpr int kBatch = 4;
    static_assert(kTileItems == 1 << 13, "entry >> 13 must be 8 * bucket");
    const auto write_one = [&](int place, int offset) {
      const unsigned entry = shared_.sorted[place + offset];
      Index* const origin = reinterpret_cast<Index*>(*at_byte(shared_.origins, entry >> 13));
      store_global(origin + place + offset, static_cast<Index>(first) + (entry & 0xffff));
    };
    int place = static_cast<int>(threadIdx.x);
    for (; place + ((kBatch - 1) * kThreads) < kept; place += kBatch * kThreads) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) write_one(place, i * kThreads);
    }
#pragma unroll 1
    for (; place < kept; place += kThreads) write_one(place, 0);
  }

 private:
  static constexpr int kBuckets = Shared<kBits>::kBuckets;
  static constexpr int kOwned = ceil_div(kBuckets, kThreads);  // Consecutive buckets that a thread looks after.
  static constexpr unsigned kEntryBytes = sizeof(unsigned);

  template <class T>
  __device__ static T* at_byte(T* array, unsigned offset) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(array) + offset);
  }

  __device__ uint16_t* counters() const { return shared_.counters[threadIdx.x / 32]; }
  __device__ unsigned index_bytes() const { return problem_.indices.wide ? 8 : 4; }
  __device__ std::byte* output(uint64_t position) const {
    return static_cast<std::byte*>(problem_.indices.data) + (position * index_bytes());
  }

  template <class Body>
  __device__ void for_each_owned(int buckets, Body body) const {
#pragma unroll
    for (int i = 0; i < kOwned; ++i) {
      const int bucket = static_cast<int>(threadIdx.x * kOwned) + i;
      if (bucket < buckets) body(bucket);
    }
  }

  // count_of(bucket) gives its keys in the earlier ranges, and in all.
  template <class CountOf>
  __device__ void start(CountOf count_of) const {
    uint64_t owned = 0;
    for_each_owned(problem_.buckets, [&](int bucket) {
      const auto count = count_of(bucket);
      shared_.next[bucket] = output(owned + count.before);
      owned += count.total;
    });
    const Prefix<uint64_t> prefix = block_prefix(owned, shared_.range_prefix);
    for_each_owned(problem_.buckets, [&](int bucket) {
      if (blockIdx.x == 0) {
        problem_.offsets.store(bucket,
                               prefix.before + ((shared_.next[bucket] - output(0)) >> (problem_.indices.wide ? 3 : 2)));
      }
      shared_.next[bucket] += prefix.before * index_bytes();
    });
    if (blockIdx.x == 0 && threadIdx.x == 0) problem_.offsets.store(problem_.buckets, prefix.total);
  }

  template <class Body>
  __device__ void for_each_round(Body body) {
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      if (round % kRoundStep == 0 && round >= rounds_) break;
      body(entries_[round], round);
    }
  }

  // Turns each key into bucket << 16 | the bytes that the warp's earlier items of that bucket take.
  __device__ void rank_in_warp() {
    const unsigned lane = threadIdx.x % 32;
    const unsigned lower_lanes = (1U << lane) - 1;
    const Matcher<kBits> matcher;
    if constexpr (kBuckets < 32) {
      unsigned counter = lane << 16;  // The next entry of the bucket with this lane's number.
      for_each_round([&](unsigned& entry, int /*round*/) {
        const auto bucket = static_cast<int>(min(entry, problem_.keys.limit));
        const unsigned holders = matcher.holders(bucket, 0);
        const unsigned alike = __shfl_sync(~0U, holders, bucket);
        entry = __shfl_sync(~0U, counter, bucket) + (__popc(alike & lower_lanes) * kEntryBytes);
        counter += __popc(holders) * kEntryBytes;
      });
      if (lane <= kBuckets) counters()[lane] = static_cast<uint16_t>(counter);
    } else {
      for (unsigned pair = lane; pair <= kBuckets / 2; pair += 32) reinterpret_cast<unsigned*>(counters())[pair] = 0;
      __syncwarp();
      for_each_round([&](unsigned& entry, int /*round*/) {
        const unsigned bucket = min(entry, problem_.keys.limit);
        const unsigned alike = matcher.lanes_alike(bucket);
        const unsigned rank = counters()[bucket] + (__popc(alike & lower_lanes) * kEntryBytes);
        __syncwarp();
        if ((alike & (~lower_lanes << 1)) == 0) counters()[bucket] = rank + kEntryBytes;
        __syncwarp();
        entry = (bucket << 16) + rank;
      });
    }
  }

  __device__ unsigned counts_to_places(bool only_tile) const {
    unsigned sum = 0;
    const int limit = static_cast<int>(problem_.keys.limit);
    for_each_owned(limit, [&](int bucket) {
      for (const auto& row : shared_.counters) sum += row[bucket];
    });
    const Prefix<unsigned> prefix = block_prefix(sum, shared_.tile_prefix);
    const unsigned widening = index_bytes() / kEntryBytes;
    unsigned place = prefix.before;
    for_each_owned(limit, [&](int bucket) {
      std::byte* const origin = only_tile ? output(0) : shared_.next[bucket] - (place * widening);
      if (only_tile) problem_.offsets.store(bucket, place / kEntryBytes);
      for (auto& row : shared_.counters) {
        const unsigned count = row[bucket];
        row[bucket] = place;
        place += count;
      }
      shared_.origins[bucket] = origin;
      shared_.next[bucket] = origin + (place * widening);
    });
    const unsigned kept = prefix.total / kEntryBytes;
    for (int bucket = limit + threadIdx.x; only_tile && bucket <= problem_.buckets; bucket += kThreads) {
      problem_.offsets.store(bucket, kept);
    }
    return kept;
  }

  const Problem& problem_;
  Shared<kBits>& shared_;
  unsigned entries_[kRounds];
  int rounds_ = 0;
  int first_item_ = 0;  // In the tile. A warp's items are consecutive, 32 to a round.
};

// Otherwise the counting kernel's job.
__device__ void check_keys(const Keys& keys, int items, FaultWord faults) {
  KeyChecker checker(keys);
  keys.visit([&](const auto* data) {
#pragma unroll 4
    for (int item = threadIdx.x; item < items; item += kThreads) checker.check(data[item]);
  });
  checker.report(faults);
}

template <int kBits>
__global__ __launch_bounds__(kThreads, kBits > 9 ? 3 : 4) void place_kernel(const __grid_constant__ Problem problem,
                                                                            const __grid_constant__ Counts counts,
                                                                            int prefetch_ranges) {
  extern __shared__ uint4 memory[];
  Placer<kBits> placer(problem, *reinterpret_cast<Shared<kBits>*>(memory));

  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t items = problem.length.read({}, false);
  const Range range = counts.range(problem.length, items, blockIdx.x);
  for (int64_t first = range.first; first < range.end || (first == 0 && blockIdx.x == 0); first += kTileItems) {
    if (prefetch_ranges != 0 && threadIdx.x == 0) {
      const int64_t ahead = first + (prefetch_ranges * (range.end - range.first));
      const int64_t size = min(items - ahead, min(range.end - range.first, int64_t{kTileItems}));
      const int bytes = problem.keys.bytes;
      if (size > 0) prefetch_to_l2(static_cast<const std::byte*>(problem.keys.data) + (ahead * bytes), size * bytes);
    }
    placer.load(first, range.end);
    if (first == range.first) placer.start_from_sums(counts);
    placer.write(static_cast<int>(placer.sort(false)), first);
  }
}

// A range is one tile at most. A single one has not been counted.
template <int kBits>
__global__ __launch_bounds__(kThreads, 2) void place_few_kernel(const __grid_constant__ Problem problem,
                                                                const __grid_constant__ Counts counts,
                                                                FaultWord faults) {
  extern __shared__ uint4 memory[];
  Placer<kBits> placer(problem, *reinterpret_cast<Shared<kBits>*>(memory));
  const bool only_tile = gridDim.x == 1;

  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t items = problem.length.read(faults, only_tile && threadIdx.x == 0);
  const Range range = counts.range(problem.length, items, blockIdx.x);
  placer.load(range.first, range.end);
  if (!only_tile) placer.start_from_counts(counts);
  const int kept = static_cast<int>(placer.sort(only_tile));
  placer.write(kept, range.first);
  if (only_tile && kept != items) check_keys(problem.keys, static_cast<int>(items), faults);
}

template <int kBits, int... kWider>
void launch_narrowest(GpuQueue& queue, const Problem& problem, const Counts& counts, const Plan& plan, FaultWord faults,
                      bool dependent) {
  if constexpr (sizeof...(kWider) > 0) {
    if (problem.buckets > Shared<kBits>::kBuckets) {
      return launch_narrowest<kWider...>(queue, problem, counts, plan, faults, dependent);
    }
  } else {
    static_assert(Shared<kBits>::kBuckets == kMaxCountedBuckets);
  }
  const LaunchShape shape{.grid = static_cast<unsigned>(counts.ranges),
                          .block = kThreads,
                          .shared_bytes = sizeof(Shared<kBits>),
                          .dependent = dependent};
  if (plan.method == Method::kFewTiles) {
    queue.launch(place_few_kernel<kBits>, shape, problem, counts, faults);
  } else {
    queue.launch(place_kernel<kBits>, shape, problem, counts, plan.prefetch_ranges);
  }
}

}  // namespace

void launch_place(GpuQueue& queue, const Problem& problem, const Counts& counts, const Plan& plan, FaultWord faults,
                  bool dependent) {
  launch_narrowest<4, 7, 9, 11>(queue, problem, counts, plan, faults, dependent);
}

}  // namespace gpuprim::partition
