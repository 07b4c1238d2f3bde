// Writes one range's indices to their buckets. It sorts a tile at a time in shared memory first, so that each bucket's
// share goes out as one run.
#include <gpuprim/compact.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "partition/kernels.hpp"
#include "scan/prefetch.cuh"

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

  unsigned sorted[kTileItems];   // bucket << 16 | item
  std::byte* next[kBuckets];     // Where each bucket's next index goes.
  std::byte* origins[kBuckets];  // Where `sorted` would start if it were laid over the bucket's part of the output.
  // Each warp's count for each bucket, and then the place of its first such item. Both are in bytes of `sorted`.
  alignas(4) uint16_t counters[kWarps][round_up(kBuckets + 1, 2)];
  BlockPrefixStorage<unsigned> tile_prefix;
  BlockPrefixStorage<uint64_t> range_prefix;
};

// The lanes that agree with this one in a bit. From C++, the compiler would test the bit twice.
__device__ unsigned lanes_agreeing(unsigned bit) {
  unsigned lanes = 0;
  asm volatile(
      "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
      : "=r"(lanes)
      : "r"(bit));
  return lanes;
}

// The match instruction is slower: it takes a pass for each distinct value.
template <int kBits>
__device__ unsigned lanes_alike(unsigned bucket) {
  unsigned lanes = kBits % 2 == 1 ? lanes_agreeing(bucket & 1) : ~0U;
#pragma unroll
  for (int bit = kBits % 2; bit < kBits; bit += 2) {
    const unsigned low = lanes_agreeing(bucket & 1U << bit);
    const unsigned high = lanes_agreeing(bucket & 2U << bit);
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(low), "r"(high));  // The and of all three.
  }
  return lanes;
}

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
        const Bits bits = __ldcs(mine + (round * 32));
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

  // Finds where this range's share of each bucket starts. The first block also writes the offsets.
  __device__ void start(const Counts& counts) const {
    uint64_t sum = 0;
    for_each_owned(problem_.buckets, [&](int bucket) {
      sum += counts.totals[bucket];
      shared_.next[bucket] = output(counts.sums[(bucket * counts.ranges) + blockIdx.x]);
    });
    const Prefix<uint64_t> prefix = block_prefix(sum, shared_.range_prefix);
    uint64_t offset = prefix.before;
    for_each_owned(problem_.buckets, [&](int bucket) {
      shared_.next[bucket] += offset * index_bytes();
      if (blockIdx.x == 0) problem_.offsets.store(bucket, offset);
      if (kOwned > 1) offset += counts.totals[bucket];
    });
    if (blockIdx.x == 0 && threadIdx.x == 0) problem_.offsets.store(problem_.buckets, prefix.total);
  }

  // Sorts the loaded keys, and returns how many have a bucket.
  __device__ unsigned sort() {
    rank_in_warp();
    __syncthreads();
    const unsigned kept = counts_to_places();
    __syncthreads();
    const unsigned first_dropped = problem_.keys.limit << 16;
    // Two passes, or each load would wait for the store before it.
    for_each_round([&](unsigned& entry, int /*round*/) { entry += *at_byte(counters(), entry >> 15); });
    for_each_round([&](unsigned entry, int round) {
      if (entry < first_dropped) {
        *at_byte(shared_.sorted, entry & 0xffff) = __byte_perm(first_item_ + (round * 32), entry, 0x7610);
      }
    });
    __syncthreads();
    return kept;
  }

  template <class Index>
  __device__ void write(int kept, int64_t first) const {
    constexpr int kBatch = 4;
    static_assert(kTileItems == 1 << 13, "entry >> 13 must be 8 * bucket");
    const auto write_one = [&](int place, int offset) {
      const unsigned entry = shared_.sorted[place + offset];
      Index* const origin = reinterpret_cast<Index*>(*at_byte(shared_.origins, entry >> 13));
      __stwb(origin + place + offset, static_cast<Index>(first) + (entry & 0xffff));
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
    for (unsigned pair = lane; pair <= kBuckets / 2; pair += 32) reinterpret_cast<unsigned*>(counters())[pair] = 0;
    __syncwarp();
    for_each_round([&](unsigned& entry, int /*round*/) {
      const unsigned bucket = min(entry, problem_.keys.limit);
      const unsigned alike = lanes_alike<kBits>(bucket);
      const unsigned rank = counters()[bucket] + (__popc(alike & lower_lanes) * kEntryBytes);
      __syncwarp();
      if ((alike & (~lower_lanes << 1)) == 0) counters()[bucket] = rank + kEntryBytes;
      __syncwarp();
      entry = (bucket << 16) + rank;
    });
  }

  __device__ unsigned counts_to_places() const {
    unsigned sum = 0;
    const int limit = static_cast<int>(problem_.keys.limit);
    for_each_owned(limit, [&](int bucket) {
      for (const auto& row : shared_.counters) sum += row[bucket];
    });
    const Prefix<unsigned> prefix = block_prefix(sum, shared_.tile_prefix);
    const unsigned widening = index_bytes() / kEntryBytes;
    unsigned place = prefix.before;
    for_each_owned(limit, [&](int bucket) {
      std::byte* const origin = shared_.next[bucket] - (place * widening);
      for (auto& row : shared_.counters) {
        const unsigned count = row[bucket];
        row[bucket] = place;
        place += count;
      }
      shared_.origins[bucket] = origin;
      shared_.next[bucket] = origin + (place * widening);
    });
    return prefix.total / kEntryBytes;
  }

  const Problem& problem_;
  Shared<kBits>& shared_;
  unsigned entries_[kRounds];
  int rounds_ = 0;
  int first_item_ = 0;  // In the tile. A warp's items are consecutive, 32 to a round.
};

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
      const int64_t ahead = first + kTileItems < range.end
                                ? first + kTileItems
                                : range.first + (prefetch_ranges * (range.end - range.first));
      const int64_t size = min(items - ahead, min(range.end - range.first, int64_t{kTileItems}));
      const int bytes = problem.keys.bytes;
      if (size > 0) prefetch_to_l2(static_cast<const std::byte*>(problem.keys.data) + (ahead * bytes), size * bytes);
    }
    placer.load(first, range.end);
    if (first == range.first) placer.start(counts);
    const int kept = static_cast<int>(placer.sort());
    if (problem.indices.wide) {
      placer.template write<uint64_t>(kept, first);
    } else {
      placer.template write<uint32_t>(kept, first);
    }
  }
}

template <int kBits, int... kWider>
void launch_narrowest(GpuQueue& queue, const Problem& problem, const Counts& counts, int prefetch_ranges,
                      bool dependent) {
  if constexpr (sizeof...(kWider) > 0) {
    if (problem.buckets > Shared<kBits>::kBuckets) {
      return launch_narrowest<kWider...>(queue, problem, counts, prefetch_ranges, dependent);
    }
  } else {
    static_assert(Shared<kBits>::kBuckets == kMaxCountedBuckets);
  }
  queue.launch(place_kernel<kBits>,
               {.grid = static_cast<unsigned>(counts.ranges),
                .block = kThreads,
                .shared_bytes = sizeof(Shared<kBits>),
                .dependent = dependent},
               problem, counts, prefetch_ranges);
}

}  // namespace

void launch_place(GpuQueue& queue, const Problem& problem, const Counts& counts, int prefetch_ranges, bool dependent) {
  launch_narrowest<4, 7, 9, 11>(queue, problem, counts, prefetch_ranges, dependent);
}

}  // namespace gpuprim::partition
