// Gives each block the sum over all earlier tiles, within one launch: a decoupled look-back, a whole block wide.
//
// A block's tile is its number. Like CUB's scans, this relies on blocks starting in the order of their numbers, so that
// a block only waits for blocks that are running, however few fit on the GPU.
#pragma once

#include <cstdint>
#include <cuda/atomic>
#include <gpuprim/compact.cuh>

#include "scan/chain_limits.hpp"

namespace gpuprim {

// Control words. Slots are never cleared between launches: each word holds 32 bits of a sum beside a tag that names the
// launch, so a word is valid alone and needs no fence.
template <class Sum>
struct ChainState {
  static constexpr int kWords = sizeof(Sum) / 4;

  unsigned epoch;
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

  // Takes each warp's sum, and returns that of the block's earlier warps. Synchronises the block.
  __device__ Sum publish(Sum warp_sum) {
    if (threadIdx.x == 0) storage_.epoch = epoch_;
    const Prefix<Sum> warps = prefix_of_warps(warp_sum, storage_.prefix);
    epoch_ = storage_.epoch;
    tile_sum_ = warps.total;
    if (threadIdx.x == 0) store({tile_sum_, blockIdx.x == 0});
    return warps.before;
  }

  // Returns the sum of the earlier tiles, and the same with this one. By then they have all been through publish.
  __device__ Prefix<Sum> look_back(bool last_tile) {
    const unsigned lane = threadIdx.x % 32;
    Sum before = 0;
    for (int nearest = static_cast<int>(blockIdx.x) - 1; nearest >= 0; nearest -= static_cast<int>(blockDim.x)) {
      const int other = nearest - static_cast<int>(threadIdx.x);
      const Partial window = fold(other >= 0 ? wait_for(other) : Partial{0, true});
      if (lane == 0) storage_.windows[threadIdx.x / 32] = window;
      __syncthreads();
      const Partial all = fold(lane < blockDim.x / 32 ? storage_.windows[lane] : Partial{0, false});
      before += all.sum;
      if (all.complete) break;
      __syncthreads();
    }
    if (threadIdx.x == 0) {
      if (last_tile) {
        end_epoch();
      } else if (blockIdx.x != 0) {
        store({before + tile_sum_, true});
      }
    }
    return {before, before + tile_sum_};
  }

 private:
  static constexpr int kWords = ChainState<Sum>::kWords;
  static constexpr auto kRelaxed = cuda::memory_order_relaxed;

  // Never 0, which is what a fresh slot holds. The lowest bit is left for `complete`.
  __device__ unsigned tag() const { return epoch_ << 2 | 2; }

  __device__ auto slot(unsigned tile, int word) const {
    return cuda::atomic_ref<uint64_t, cuda::thread_scope_device>(state_->slots[tile][word]);
  }

  __device__ void store(Partial partial) const {
    const uint64_t high = uint64_t{tag() | (partial.complete ? 1 : 0)} << 32;
    for (int word = 0; word < kWords; ++word) {
      slot(blockIdx.x, word).store(high | static_cast<uint32_t>(uint64_t{partial.sum} >> (32 * word)), kRelaxed);
    }
  }

  __device__ Partial wait_for(unsigned tile) const {
    while (true) {
      const uint64_t low = slot(tile, 0).load(kRelaxed);
      const uint64_t high = kWords == 2 ? slot(tile, kWords - 1).load(kRelaxed) : low;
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

  // Each launch also wipes one unused slot, in turn, so that none keeps a tag until the epoch comes round again.
  __device__ void end_epoch() const {
    state_->epoch = epoch_ + 1;
    const unsigned unused = epoch_ % kMaxChainTiles;
    for (int word = 0; word < kWords && unused > blockIdx.x; ++word) slot(unused, word).store(0, kRelaxed);
  }

  ChainState<Sum>* state_;
  Storage& storage_;
  unsigned epoch_ = 0;
  Sum tile_sum_ = 0;
};

}  // namespace gpuprim
