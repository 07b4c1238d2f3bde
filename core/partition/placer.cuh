// A block sorts a tile of keys in shared memory, so that each bucket's share of the indices goes out as one run.
#pragma once

#include <gpuprim/async_copy.cuh>
#include <gpuprim/compact.cuh>
#include <type_traits>

#include "compact/runs.cuh"
#include "partition/matcher.cuh"
#include "partition/plan.hpp"
#include "scan/caching.cuh"

namespace gpuprim::partition {

inline constexpr int kThreads = 256;
inline constexpr int kWarps = kThreads / 32;
inline constexpr int kRounds = kTileItems / kThreads;     // Keys per thread in a whole tile.
inline constexpr int kRoundStep = kRangeStep / kThreads;  // A shorter tile has a multiple of this many rounds.

// Dropped keys are ranked as one more bucket, and then left out. It takes kBits to tell them all apart.
template <int kBits, bool kMovesKeys>
struct Shared {
  static constexpr int kBuckets = kBits > 8 ? 1 << (kBits - 1) : (1 << kBits) - 1;

  // A place in the output: an address, or a position where it serves for keys as well as indices.
  using Cursor = std::conditional_t<kMovesKeys, uint32_t, std::byte*>;

  // Either {key, index} or bucket << 16 | item.
  alignas(16) std::conditional_t<kMovesKeys, uint2, unsigned> sorted[kTileItems];
  Cursor next[kBuckets];     // Where each bucket's next index goes.
  Cursor origins[kBuckets];  // Where `sorted` would start if it were laid over the bucket's part of the output.
  // Each warp's count for each bucket, and then the place of its first such item. Both are times kEntryBytes.
  alignas(4) uint16_t counters[kWarps][round_up(kBuckets + 1, 2)];
  BlockPrefixStorage<unsigned> tile_prefix;
  BlockPrefixStorage<uint64_t> range_prefix;
};

template <int kBits, bool kMovesKeys>
class Placer {
 public:
  __device__ Placer(const Pass& pass, Shared<kBits, kMovesKeys>& shared) : pass_(pass), shared_(shared) {}

  __device__ void load(int64_t first, int64_t end) {
    const int items = static_cast<int>(max(min(end - first, int64_t{kTileItems}), int64_t{0}));
    rounds_ = ceil_div(items, kRangeStep) * kRoundStep;
    first_item_ = static_cast<int>((threadIdx.x / 32 * 32 * rounds_) + (threadIdx.x % 32));
    const int reach = min(items - first_item_, rounds_ * 32);
    pass_.keys.visit([&]<class Bits>(const Bits* keys) {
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

  // Renumbers the loaded keys of the only tile from `first_bucket`, which leaves lower ones without a bucket.
  __device__ void skip_buckets(unsigned first_bucket) {
    const unsigned lowest = min(first_bucket, pass_.keys.limit);
    unsigned lower = 0;
    for_each_round([&](unsigned& entry, int /*round*/) {
      lower += entry < lowest ? 1 : 0;
      entry -= lowest;
    });
    earlier_slices_ = static_cast<unsigned>(prefix_of_warps<uint64_t>(warp_total(lower), shared_.range_prefix).total);
  }

  // Before load(), or the sums would queue behind the keys. They wait where the cursors will be, cut to that size.
  __device__ void fetch_sums(const Counts& counts) const {
    for_each_owned(pass_.buckets, [&](int bucket) {
      copy_async<sizeof(Cursor)>(&shared_.next[bucket], &counts.sums[counts.cell(bucket, blockIdx.x)]);
      copy_async<sizeof(Cursor)>(&shared_.origins[bucket], &counts.totals[bucket]);
    });
    commit_copies();
  }

  // Both find where this range's share of each bucket starts. The first block also writes the offsets.
  __device__ void start_from_sums() const {
    using Sum = std::conditional_t<kMovesKeys, uint32_t, uint64_t>;
    wait_for_copies();
    start([&](int bucket) {
      return Prefix<Sum>{reinterpret_cast<Sum>(shared_.next[bucket]), reinterpret_cast<Sum>(shared_.origins[bucket])};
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
#pragma unroll(kMovesKeys ? 1 : 2)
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
    unsigned* const befores = reinterpret_cast<unsigned*>(shared_.sorted);
    unsigned* const totals = befores + kStepCells;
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
  __device__ unsigned sort(int64_t first, bool only_tile) {
    rank_in_warp();
    __syncthreads();
    const unsigned kept = counts_to_places(only_tile);
    __syncthreads();
    // Two loops, or each load would wait for the store before it.
    if constexpr (kMovesKeys) {
      // Through a shuffle, or the compiler would keep every key's bucket in a register.
      Pass again = pass_;
      again.digit.shift = __shfl_sync(~0U, again.digit.shift, 0);
      again.keys.limit = __shfl_sync(~0U, again.keys.limit, 0);
      for_each_round([&](unsigned key, int round) {
        ranks_[round / 2] += unsigned{counters()[again.bucket_of(key)]} << (round % 2 * 16);
      });
      scatter_pairs(static_cast<unsigned>(first) + first_item_);
    } else {
      for_each_round([&](unsigned& entry, int /*round*/) { entry += *at_byte(counters(), entry >> 15); });
      scatter_items();
    }
    __syncthreads();
    return kept;
  }

  __device__ void write(int kept, int64_t first) const {
    if (pass_.indices.wide) {
      write_as<uint64_t>(kept, first);
    } else {
      write_as<uint32_t>(kept, first);
    }
  }

  // Where the last of several passes writes the offsets of the whole keys. It finds the keys in order of their lower
  // digits, so a bucket starts in the first tile whose lower digits reach the bucket's. The tile just sorted is
  // [first, end) of the items.
  __device__ void write_whole_offsets(unsigned first, unsigned end, unsigned items) const {
    const bool reports = pass_.offsets_missing != nullptr && threadIdx.x == 0;
    if (pass_.whole_offsets.size == 0) {
      if (reports && blockIdx.x == 0) *pass_.offsets_missing = 0;
      return;
    }
    if (first >= end && blockIdx.x != 0) return;
    const unsigned all_lows = 1U << pass_.digit.shift;
    const auto low_after = [&](unsigned item) {
      unsigned key = 0;
      pass_.keys.visit([&](const auto* keys) { key = static_cast<unsigned>(keys[item]); });
      return (key & (all_lows - 1)) + 1;
    };
    const unsigned first_low = first == 0 ? 0 : low_after(first - 1);
    const unsigned lows = (end == items ? all_lows : low_after(end - 1)) - first_low;
    if (pass_.offsets_missing != nullptr && lows * pass_.digit.values > kMostTileOffsets) {
      if (reports) *pass_.offsets_missing = 1;
      return;
    }
    for (unsigned pair = threadIdx.x; pair < lows * pass_.digit.values; pair += kThreads) {
      const unsigned digit = pair / lows;
      const unsigned bucket = (digit << pass_.digit.shift) + first_low + (pair % lows);
      unsigned place = digit == 0 ? 0 : end_of(digit - 1);
      for (unsigned left = end_of(digit) - place; left != 0; left /= 2) {
        const unsigned half = left - (left / 2);
        if (shared_.sorted[place + half - 1].x < bucket) place += half;
      }
      if (bucket < pass_.keys.limit) pass_.whole_offsets.store(bucket, shared_.origins[digit] + place);
    }
    if (first == 0 && threadIdx.x == 0) pass_.whole_offsets.store(pass_.keys.limit, items);
  }

 private:
  using Cursor = typename Shared<kBits, kMovesKeys>::Cursor;
  static constexpr int kBuckets = Shared<kBits, kMovesKeys>::kBuckets;
  static constexpr int kOwned = ceil_div(kBuckets, kThreads);  // Consecutive buckets that a thread looks after.
  static constexpr unsigned kEntryBytes = sizeof(unsigned);

  template <class T>
  __device__ static T* at_byte(T* array, unsigned offset) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(array) + offset);
  }

  __device__ uint16_t* counters() const { return shared_.counters[threadIdx.x / 32]; }
  __device__ bool has_bucket(unsigned entry) const { return entry < pass_.digit.values << 16; }
  __device__ unsigned bucket_of(unsigned key) const {
    return kMovesKeys ? pass_.bucket_of(key) : min(key, pass_.digit.values);
  }

  // A cursor moves by 2^this for each item.
  __device__ int step_bits() const {
    if (kMovesKeys) return 0;
    return pass_.indices.wide ? 3 : 2;
  }

  __device__ Cursor output(uint64_t position) const {
    if constexpr (kMovesKeys) {
      return static_cast<Cursor>(position);
    } else {
      return static_cast<std::byte*>(pass_.indices.data) + (position << step_bits());
    }
  }

  // In the sorted tile.
  __device__ unsigned end_of(unsigned bucket) const {
    return static_cast<unsigned>(shared_.next[bucket] - shared_.origins[bucket]) >> step_bits();
  }

  __device__ void scatter_items() {
    // Through a shuffle, or the compiler would work the address out again for every store.
    const unsigned sorted = __shfl_sync(~0U, shared_address(shared_.sorted), 0);
    for_each_round([&](unsigned entry, int round) {
      if (has_bucket(entry)) {
        *static_cast<unsigned*>(__cvta_shared_to_generic(sorted + (entry & 0xffff))) =
            __byte_perm(first_item_ + (round * 32), entry, 0x7610);
      }
    });
  }

  __device__ void scatter_pairs(unsigned first) const {
    constexpr int kBatch = 16;
    const uint32_t* const my_indices = pass_.key_indices + first;
#pragma unroll
    for (int start = 0; start < kRounds; start += kBatch) {
      if (start >= rounds_) break;
      unsigned indices[kBatch];
#pragma unroll
      for (int round = start; round < start + kBatch; ++round) {
        const bool given = pass_.key_indices != nullptr && entries_[round] < pass_.keys.limit;
        indices[round - start] = given ? load_streaming(my_indices + (round * 32)) : first + (round * 32);
      }
#pragma unroll
      for (int round = start; round < start + kBatch; ++round) {
        const unsigned key = entries_[round];
        const unsigned rank = ranks_[round / 2] >> (round % 2 * 16) & 0xffff;
        if (key < pass_.keys.limit) *at_byte(shared_.sorted, rank * 2) = {key, indices[round - start]};
      }
    }
  }

  // With few buckets, a warp's share of the tile is a few long runs, whose stores can be aligned.
  template <class Index>
  __device__ void write_long_runs(int kept, int64_t first) const {
    const unsigned lane = threadIdx.x % 32;
    const int share = ceil_div(kept, kWarps);
    const int share_start = static_cast<int>(threadIdx.x / 32) * share;
    const int run_end = lane < pass_.digit.values ? min(static_cast<int>(end_of(lane)), share_start + share) : 0;
    int place = share_start;
    for (unsigned later = 0; (later = __ballot_sync(~0U, run_end > place)) != 0;) {
      const int bucket = __ffs(static_cast<int>(later)) - 1;
      const int end = __shfl_sync(~0U, run_end, bucket);
      compact::write_run(reinterpret_cast<Index*>(shared_.origins[bucket]) + place, shared_.sorted + place, end - place,
                         [&](unsigned entry) { return static_cast<Index>(first) + (entry & 0xffff); });
      place = end;
    }
  }

  template <class Index>
  __device__ void write_as(int kept, int64_t first) const {
    if constexpr (kBuckets < 32) {
      if (kept > kTileItems / 2) return write_long_runs<Index>(kept, first);
    }
    constexpr int kBatch = kMovesKeys ? 8 : 4;
    int place = static_cast<int>(threadIdx.x);
    for (; place + ((kBatch - 1) * kThreads) < kept; place += kBatch * kThreads)
      write_batch<Index, kBatch>(place, first);
#pragma unroll 1
    for (; place < kept; place += kThreads) write_batch<Index, 1>(place, first);
  }

  // The entries at `place` and at steps of a block after it.
  template <class Index, int kBatch>
  __device__ void write_batch(int place, int64_t first) const {
    if constexpr (kMovesKeys) {
      uint2 pairs[kBatch];
      unsigned positions[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        pairs[i] = shared_.sorted[place + (i * kThreads)];
        positions[i] = shared_.origins[pass_.digit.of(pairs[i].x)] + place + (i * kThreads);
      }
      const auto store = [&]<class T>(T* array, unsigned uint2::* member) {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) store_global(array + positions[i], static_cast<T>(pairs[i].*member));
      };
      store(static_cast<Index*>(pass_.indices.data), &uint2::y);
      if (pass_.sorted_keys == nullptr) return;
      if (pass_.sorted_key_bytes == 2) {
        store(static_cast<uint16_t*>(pass_.sorted_keys), &uint2::x);
      } else {
        store(static_cast<uint32_t*>(pass_.sorted_keys), &uint2::x);
      }
    } else {
      static_assert(kTileItems == 1 << 13, "entry >> 13 must be 8 * bucket");
#pragma unroll
      for (int offset = 0; offset < kBatch * kThreads; offset += kThreads) {
        const unsigned entry = shared_.sorted[place + offset];
        Index* const origin = reinterpret_cast<Index*>(*at_byte(shared_.origins, entry >> 13));
        store_streaming(origin + place + offset, static_cast<Index>(first) + (entry & 0xffff));
      }
    }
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
    for_each_owned(pass_.buckets, [&](int bucket) {
      const auto count = count_of(bucket);
      shared_.next[bucket] = output(owned + count.before);
      owned += count.total;
    });
    const Prefix<uint64_t> prefix = block_prefix(owned, shared_.range_prefix);
    for_each_owned(pass_.buckets, [&](int bucket) {
      if (blockIdx.x == 0) {
        pass_.offsets.store(bucket, prefix.before + ((shared_.next[bucket] - output(0)) >> step_bits()));
      }
      shared_.next[bucket] += prefix.before << step_bits();
    });
    if (blockIdx.x == 0 && threadIdx.x == 0) pass_.offsets.store(pass_.buckets, prefix.total);
  }

  template <class Body>
  __device__ void for_each_round(Body body) {
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      if (round % kRoundStep == 0 && round >= rounds_) break;
      body(entries_[round], round);
    }
  }

  // A key's rank is kEntryBytes for each of the warp's earlier items in its bucket. Unless keys move, the entry becomes
  // bucket << 16 | rank.
  __device__ void rank_in_warp() {
    const unsigned lane = threadIdx.x % 32;
    const unsigned lower_lanes = (1U << lane) - 1;
    const Matcher<kBits> matcher;
#pragma unroll
    for (unsigned& pair : ranks_) pair = 0;
    if constexpr (kBuckets < 32) {
      unsigned counter = lane << 16;  // The next entry of the bucket with this lane's number.
      for_each_round([&](unsigned& entry, int /*round*/) {
        const auto bucket = static_cast<int>(bucket_of(entry));
        const unsigned holders = matcher.holders(bucket);
        const unsigned alike = __shfl_sync(~0U, holders, bucket);
        entry = __shfl_sync(~0U, counter, bucket) + (__popc(alike & lower_lanes) * kEntryBytes);
        counter += __popc(holders) * kEntryBytes;
      });
      if (lane <= kBuckets) counters()[lane] = static_cast<uint16_t>(counter);
    } else {
      for (unsigned pair = lane; pair <= kBuckets / 2; pair += 32) reinterpret_cast<unsigned*>(counters())[pair] = 0;
      __syncwarp();
      for_each_round([&](unsigned& entry, int round) {
        const unsigned bucket = bucket_of(entry);
        const unsigned alike = matcher.lanes_alike(bucket);
        const unsigned rank = counters()[bucket] + (__popc(alike & lower_lanes) * kEntryBytes);
        __syncwarp();
        if ((alike & (~lower_lanes << 1)) == 0) counters()[bucket] = rank + kEntryBytes;
        __syncwarp();
        if constexpr (kMovesKeys) {
          ranks_[round / 2] += rank << (round % 2 * 16);
        } else {
          entry = (bucket << 16) + rank;
        }
      });
    }
  }

  __device__ unsigned counts_to_places(bool only_tile) const {
    unsigned sum = 0;
    const int limit = static_cast<int>(pass_.digit.values);
    for_each_owned(limit, [&](int bucket) {
      for (const auto& row : shared_.counters) sum += row[bucket];
    });
    const Prefix<unsigned> prefix = block_prefix(sum, shared_.tile_prefix);
    const auto distance = [&](unsigned place) { return place / kEntryBytes << step_bits(); };
    unsigned place = prefix.before;
    for_each_owned(limit, [&](int bucket) {
      const Cursor origin = only_tile ? output(earlier_slices_) : shared_.next[bucket] - distance(place);
      if (only_tile) pass_.offsets.store(bucket, earlier_slices_ + (place / kEntryBytes));
      for (auto& row : shared_.counters) {
        const unsigned count = row[bucket];
        row[bucket] = place;
        place += count;
      }
      shared_.origins[bucket] = origin;
      shared_.next[bucket] = origin + distance(place);
    });
    const unsigned kept = prefix.total / kEntryBytes;
    for (int bucket = limit + threadIdx.x; only_tile && bucket <= pass_.buckets; bucket += kThreads) {
      pass_.offsets.store(bucket, earlier_slices_ + kept);
    }
    return kept;
  }

  const Pass& pass_;
  Shared<kBits, kMovesKeys>& shared_;
  unsigned entries_[kRounds];
  unsigned ranks_[kRounds / 2];  // Two to a word, where the entries have to keep their keys.
  unsigned earlier_slices_ = 0;  // Their keys.
  int rounds_ = 0;
  int first_item_ = 0;  // In the tile. A warp's items are consecutive, 32 to a round.
};

}  // namespace gpuprim::partition
