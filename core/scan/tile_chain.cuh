// Gives each block the sum over all earlier tiles, within one launch: a decoupled look-back, a whole block wide.
//
// A block's tile is its number. Like CUB's scans, this relies on blocks starting in the order of their numbers, so that
// a block only waits for blocks that are running, however few fit on the GPU. Blocks that take several tiles draw them
// from a counter instead, to the same effect.
#pragma once

#include <cstdint>
#include <gpuprim/compact.cuh>

#include "scan/chain_limits.hpp"

namespace gpuprim {

// Control words. Slots are never cleared between launches: each word holds 32 bits of a sum beside a tag that names the
// launch, so a word is valid alone and needs no fence.
template <class Sum>
struct ChainState {
  static constexpr int kWords = sizeof(Sum) / 4;

  unsigned epoch;
  alignas(128) unsigned drawn;
  alignas(128) uint64_t slots[kMaxChainTiles][kWords];
};

// Every thread of a block makes the same calls: the constructor, publish and look_back. Blocks past the last tile make
// none.
template <class Sum>
class TileChain {
 public:
  struct Partial {
    Sum sum;
    bool complete;  // It reaches back to the first tile.
  };

  struct Storage {
    BlockPrefixStorage<Sum> prefix;
    Partial windows[32];
    unsigned epoch;
  };

  __device__ TileChain(ChainState<Sum>* state, Storage& storage) : state_(state), storage_(storage) {
    if (threadIdx.x == 0) epoch_ = __ldcg(&state->epoch);
  }

  __device__ unsigned tile() const { return tile_; }
  __device__ Sum tile_sum() const { return tile_sum_; }

  // Gives thread 0 the next tile that no block has taken. Every block draws until it is given `tiles` or more, and the
  // last to do so leaves the counter at 0.
  __device__ unsigned draw(unsigned tiles) const {
    return threadIdx.x == 0 ? atomicInc(&state_->drawn, tiles + gridDim.x - 1) : 0;
  }

  // Synchronise the block between one tile's publish and the next one's.
  __device__ void move_to(unsigned tile, unsigned tiles) {
    tile_ = tile;
    tiles_ = tiles;
  }

  // Takes each warp's sum, and returns that of the block's earlier warps. Synchronises the block.
  __device__ Sum publish(Sum warp_sum) {
    if (threadIdx.x == 0) storage_.epoch = epoch_;
    const Prefix<Sum> warps = prefix_of_warps(warp_sum, storage_.prefix);
    epoch_ = storage_.epoch;
    tile_sum_ = warps.total;
    if (threadIdx.x == 0) store({tile_sum_, tile_ == 0});
    return warps.before;
  }

  // Returns the sum of the earlier tiles, and the same with this one. By then they have all been through publish.
  __device__ Prefix<Sum> look_back(bool last_tile) {
    const Sum before = tile_ <= 32 ? window(static_cast<int>(tile_ - 1 - (threadIdx.x % 32))).sum : sum_windows();
    if (threadIdx.x == 0) {
      if (last_tile) {
        end_epoch();
      } else if (tile_ != 0 && tiles_ > blockDim.x) {  // Otherwise every tile's first window reaches the start.
        store({before + tile_sum_, true});
      }
    }
    return {before, before + tile_sum_};
  }

 private:
  static constexpr int kWords = ChainState<Sum>::kWords;

  // Never 0, which is what a fresh slot holds. The lowest bit is left for `complete`.
  __device__ unsigned tag() const { return epoch_ << 2 | 2; }

  // Not cuda::atomic_ref, which would test at each access whether the address is in local memory.
  __device__ uint64_t load_word(unsigned tile, int word) const {
    uint64_t value = 0;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(&state_->slots[tile][word]) : "memory");
    return value;
  }

  __device__ void store_word(unsigned tile, int word, uint64_t value) const {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(&state_->slots[tile][word]), "l"(value) : "memory");
  }

  __device__ void store(Partial partial) const {
    const uint64_t high = uint64_t{tag() | (partial.complete ? 1 : 0)} << 32;
    for (int word = 0; word < kWords; ++word) {
      store_word(tile_, word, high | static_cast<uint32_t>(uint64_t{partial.sum} >> (32 * word)));
    }
  }

  __device__ Partial wait_for(unsigned tile) const {
    while (true) {
      const uint64_t low = load_word(tile, 0);
      const uint64_t high = kWords == 2 ? load_word(tile, kWords - 1) : low;
      const auto found = static_cast<unsigned>(low >> 32);
      if ((found & ~1U) == tag() && found == high >> 32) {
        return {static_cast<Sum>(high << 32 | static_cast<uint32_t>(low)), (found & 1) != 0};
      }
    }
  }

  // Adds the lanes' sums, nearest tile first, as far as the first complete one.
  __device__ static Partial fold(Partial mine) {
    const unsigned complete = __ballot_sync(~0U, mine.complete);
    const bool needed = (complete & ((1U << (threadIdx.x % 32)) - 1)) == 0;
    return {warp_total(needed ? mine.sum : Sum{0}), complete != 0};
  }

  // Each lane names a tile, the nearest first.
  __device__ Partial window(int tile) const { return fold(tile >= 0 ? wait_for(tile) : Partial{0, true}); }

  __device__ Sum sum_windows() const {
    const unsigned lane = threadIdx.x % 32;
    Sum sum = 0;
    for (int tile = static_cast<int>(tile_ - 1 - threadIdx.x);; tile -= static_cast<int>(blockDim.x)) {
      const Partial own = window(tile);
      if (lane == 0) storage_.windows[threadIdx.x / 32] = own;
      __syncthreads();
      const Partial all = fold(lane < blockDim.x / 32 ? storage_.windows[lane] : Partial{0, false});
      sum += all.sum;
      if (all.complete) return sum;
      __syncthreads();
    }
  }

  // Each launch also wipes one unused slot, in turn, so that none keeps a tag until the epoch comes round again.
  __device__ void end_epoch() const {
    state_->epoch = epoch_ + 1;
    const unsigned unused = epoch_ % kMaxChainTiles;
    for (int word = 0; word < kWords && unused > tile_; ++word) store_word(unused, word, 0);
  }

  ChainState<Sum>* state_;
  Storage& storage_;
  unsigned tile_ = blockIdx.x;
  unsigned tiles_ = gridDim.x;
  unsigned epoch_ = 0;
  Sum tile_sum_ = 0;
};

}  // namespace gpuprim
