// Compaction by a warp or a block, for use inside a larger kernel. See docs/compaction.md.
//
// Every thread of the warp or block makes the call, and blocks are whole warps, of any shape. Needs no other header, so
// it compiles under NVRTC.
#pragma once

namespace gpuprim {

// What a thread learns from a sum over its warp or block.
template <class T>
struct Prefix {
  T before;  // The sum over the lower threads.
  T total;
};

// Shared memory for the block-level calls. Synchronise the block before using it for anything else; calls to
// block_append and block_compact may follow each other directly.
template <class T>
struct BlockPrefixStorage {
  T warp_totals[32];
  T first_slot;
};

namespace compact_detail {

inline constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline unsigned thread_in_block() {
  return ((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ inline unsigned lane() {
  unsigned id = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}

template <class Counter>
__device__ Counter reserve(Counter* counter, Counter count) {
  static_assert(sizeof(Counter) == 4 || sizeof(Counter) == 8, "the counter is a 32- or 64-bit integer");
  if constexpr (sizeof(Counter) == 4) {
    return static_cast<Counter>(atomicAdd(reinterpret_cast<unsigned*>(counter), static_cast<unsigned>(count)));
  } else {
    using Wide = unsigned long long;
    return static_cast<Counter>(atomicAdd(reinterpret_cast<Wide*>(counter), static_cast<Wide>(count)));
  }
}

// Each thread takes `per_thread` items at a time, so one atomic serves many. `append(count)` gives its first slot.
template <class Index, class Predicate, class Emit, class Append>
__device__ void compact_range(Index first, Index last, unsigned thread, unsigned threads, Predicate& keep, Emit& emit,
                              Append append) {
  constexpr unsigned kPerThread = 4;
  for (Index left = first < last ? last - first : 0; left > 0;) {
    const Index batch = left < static_cast<Index>(threads * kPerThread) ? left : threads * kPerThread;
    const Index mine = static_cast<Index>(thread * kPerThread);
    unsigned kept = 0;
#pragma unroll
    for (unsigned i = 0; i < kPerThread; ++i) {
      if (mine + static_cast<Index>(i) < batch && keep(first + mine + static_cast<Index>(i))) kept |= 1U << i;
    }
    auto slot = append(__popc(kept));
    for (; kept != 0; kept &= kept - 1) emit(slot++, first + mine + static_cast<Index>(__ffs(kept) - 1));
    first += batch;
    left -= batch;
  }
}

}  // namespace compact_detail

// ---- Integer sums ----

template <class T>
__device__ T warp_total(T value) {
  if constexpr (sizeof(T) == 4) {
    return __reduce_add_sync(compact_detail::kAllLanes, value);
  } else {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      value += __shfl_xor_sync(compact_detail::kAllLanes, value, distance);
    }
    return value;
  }
}

template <class T>
__device__ Prefix<T> warp_prefix(T value) {
  T sum = value;
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const T lower = __shfl_up_sync(compact_detail::kAllLanes, sum, distance);
    if (compact_detail::lane() >= distance) sum += lower;
  }
  return {sum - value, __shfl_sync(compact_detail::kAllLanes, sum, 31)};
}

// Over the warps of a block, each of which passes one value in all its lanes. Synchronises the block once.
template <class T>
__device__ Prefix<T> prefix_of_warps(T warp_value, BlockPrefixStorage<T>& storage) {
  const unsigned lane = compact_detail::lane();
  const unsigned warp = compact_detail::thread_in_block() / 32;
  if (lane == 0) storage.warp_totals[warp] = warp_value;
  __syncthreads();
  const T other = lane < compact_detail::threads_in_block() / 32 ? storage.warp_totals[lane] : T{0};
  return {warp_total(lane < warp ? other : T{0}), warp_total(other)};
}

// Synchronises the block once.
template <class T>
__device__ Prefix<T> block_prefix(T value, BlockPrefixStorage<T>& storage) {
  const Prefix<T> in_warp = warp_prefix(value);
  const Prefix<T> warps = prefix_of_warps(in_warp.total, storage);
  return {warps.before + in_warp.before, warps.total};
}

// ---- Appending to a list in global memory. One atomic per call; lower threads get lower slots. ----

// Reserves `count` slots for each thread, and returns its first.
template <class Counter>
__device__ Counter warp_append(unsigned count, Counter* counter) {
  const Prefix<unsigned> prefix = warp_prefix(count);
  Counter first = 0;
  if (compact_detail::lane() == 0 && prefix.total != 0) first = compact_detail::reserve<Counter>(counter, prefix.total);
  return __shfl_sync(compact_detail::kAllLanes, first, 0) + static_cast<Counter>(prefix.before);
}

template <class Counter>
__device__ Counter block_append(unsigned count, Counter* counter, BlockPrefixStorage<Counter>& storage) {
  const Prefix<Counter> prefix = block_prefix(static_cast<Counter>(count), storage);
  if (compact_detail::thread_in_block() == 0) {
    storage.first_slot = prefix.total != 0 ? compact_detail::reserve(counter, prefix.total) : 0;
  }
  __syncthreads();
  return storage.first_slot + prefix.before;
}

// Calls keep(i) once for each i in [first, last), which all threads pass alike, and emit(slot, i) for each whose result
// is not zero. Slots rise with i, though other callers' slots may come between them.
template <class Index, class Predicate, class Emit, class Counter>
__device__ void warp_compact(Index first, Index last, Predicate keep, Emit emit, Counter* counter) {
  compact_detail::compact_range(first, last, compact_detail::lane(), 32, keep, emit,
                                [&](unsigned count) { return warp_append(count, counter); });
}

template <class Index, class Predicate, class Emit, class Counter>
__device__ void block_compact(Index first, Index last, Predicate keep, Emit emit, Counter* counter,
                              BlockPrefixStorage<Counter>& storage) {
  compact_detail::compact_range(first, last, compact_detail::thread_in_block(), compact_detail::threads_in_block(),
                                keep, emit, [&](unsigned count) { return block_append(count, counter, storage); });
}

}  // namespace gpuprim
