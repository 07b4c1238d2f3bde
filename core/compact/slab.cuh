// The part of a problem that one launch takes, and what the kernels do with it before they read keys.
#pragma once

#include <gpuprim/async_copy.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "compact/key_test.hpp"
#include "compact/plan.hpp"
#include "runtime/prefetch.cuh"
#include "scan/tile_chain.cuh"

namespace gpuprim::compact {

// A warp's share of a slab.
struct Span {
  int first;  // The slab's number for the span's item 0.
  int begin;  // Its items [begin, end) exist.
  int end;
  bool in_a_tile;  // Otherwise the whole block is past the length, and leaves.
  bool in_last_tile;
};

// Numbers its items from 0, which is an aligned key. The pointers and the base all refer to that item.
struct Slab {
  const std::byte* keys;
  int64_t key_stride;
  KeyTest test;
  Length length;
  int64_t origin;  // The caller's number for item 0, which may be negative.
  int begin;
  int end;  // Unless the length is shorter.
  Layout layout;
  IntegerArray indices;
  uint64_t index_base;
  Rows rows;
  Count count;
  FaultWord faults;

  __device__ static unsigned warp_number(unsigned tile, unsigned warp) { return (tile * (blockDim.x / 32)) + warp; }

  // Both go through a shuffle, which tells the compiler that they are uniform and stops it working them out at each
  // use.
  __device__ static unsigned warp_in_block() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }
  __device__ std::byte* warp_memory() const {
    extern __shared__ uint4 block_memory[];
    const unsigned address = shared_address(block_memory) + (threadIdx.x / 32 * layout.warp_shared_bytes);
    return static_cast<std::byte*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0)));
  }

  template <class Selector>
  __device__ const typename Selector::Key* key_of(unsigned item) const {
    return reinterpret_cast<const typename Selector::Key*>(keys) + (item / Selector::kItemsPerKey);
  }

  // Waits for the previous kernel.
  template <class Selector>
  __device__ Span enter(unsigned warp) const {
    const int first = span_start(blockIdx.x, warp);  // Before the wait, where it costs nothing.
    wait_for_previous_kernel();
    const int true_end = read_end();
    if (layout.prefetch_tile != 0 && warp == 0) prefetch_keys<Selector>(blockIdx.x, gridDim.x, true_end);
    allow_next_kernel();
    return span(blockIdx.x, first, true_end);
  }

  __device__ Span span(unsigned tile, int first, int true_end) const {
    const auto items_before = [&](int item) { return max(min(item - first, layout.span_items), 0); };
    return {.first = first,
            .begin = items_before(min(begin, true_end)),
            .end = items_before(true_end),
            .in_a_tile = tile == 0 || span_start(tile, 0) < true_end,
            .in_last_tile = span_start(tile + 1, 0) >= true_end};
  }

  __device__ int span_start(unsigned tile, unsigned warp) const {
    return static_cast<int>(warp_number(tile, warp) >> layout.share_bits) * layout.span_items;
  }

  __device__ int read_end() const {
    if (length.variable == nullptr) return end;
    const int64_t items = length.read(faults, origin <= 0 && blockIdx.x == 0 && threadIdx.x == 0);
    return static_cast<int>(max(min(items - origin, int64_t{end}), int64_t{0}));
  }

  template <class Selector>
  __device__ void prefetch_keys(unsigned own_tile, unsigned tiles, int true_end) const {
    const unsigned tile = min(own_tile + layout.prefetch_tile - 1, tiles);
    const int first = max(span_start(tile, 0), begin);
    const int items = min(span_start(tile + 1, 0), true_end) - first;
    if (items <= 0 || threadIdx.x != 0) return;
    prefetch_to_l2(key_of<Selector>(first), unsigned(items) / Selector::kItemsPerKey * sizeof(typename Selector::Key));
  }
};

// Finds where a warp's output starts, and writes the count. Every thread of the block makes the same calls.
class Positions {
 public:
  struct Storage {
    TileChain<uint32_t>::Storage chain;
    int64_t count_before;
  };

  __device__ Positions(const Slab& slab, ChainState<uint32_t>* state, Storage& storage)
      : slab_(slab), storage_(storage), chain_(state, storage.chain) {
    // The last tile overwrites the count once every other has published, and so has read it.
    if (threadIdx.x == 0) storage.count_before = slab.count.start();
  }

  __device__ TileChain<uint32_t>& chain() { return chain_; }
  __device__ unsigned earlier_warps() const { return earlier_warps_; }

  // Returns whether anything may be written.
  __device__ bool publish(unsigned warp_count) {
    earlier_warps_ = chain_.publish(warp_count);
    return Count::usable(storage_.count_before);
  }

  __device__ int64_t find(bool last_tile) {
    const Prefix<uint32_t> tiles = chain_.look_back(last_tile);
    if (last_tile && threadIdx.x == 0) slab_.count.finish(storage_.count_before, tiles.total, slab_.faults);
    return storage_.count_before + (tiles.before + earlier_warps_);
  }

 private:
  const Slab& slab_;
  Storage& storage_;
  TileChain<uint32_t> chain_;
  unsigned earlier_warps_ = 0;
};

using SlabKernel = void (*)(Slab, ChainState<uint32_t>*);

SlabKernel gather_kernel_for(const Selection& selection);
SlabKernel filter_kernel_for(const Selection& selection);
SlabKernel stream_kernel_for(const Selection& selection);

}  // namespace gpuprim::compact
