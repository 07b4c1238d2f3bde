// Moves tiles between global and shared memory with TMA. One thread makes each call. Needs sm_90.
//
// An origin lists coordinates innermost first. The innermost must be a multiple of 16 bytes, or the kernel dies.
#pragma once

#include <cstdint>
#include <cuda/ptx>
#include <gpuprim/async_copy.cuh>
#include <gpuprim/pipeline.cuh>
#include <gpuprim/tile.cuh>

namespace gpuprim {

// Hides the first transfer's wait for the map. Legal before wait_for_previous_kernel() if the map is a parameter.
template <class TileType, unsigned Rank>
__device__ void prefetch_map(const TileMap<TileType, Rank>& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map.descriptor) : "memory");
}

// What nobody will read again leaves L2 first. The values are the hardware's cache policies.
enum class Reuse : uint64_t { kLikely = 0x1000000000000000, kNone = 0x12f0000000000000 };

namespace detail {

// libcu++'s loads take no cache policy.
#define GPUPRIM_LOAD_BOX(rank, coordinates, multicast, mask)                                                    \
  asm volatile("cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes" multicast    \
               ".L2::cache_hint [%0], [%1, {" coordinates "}], [%2], " mask "%4;" ::"r"(shared_address(box)),   \
               "l"(map), "r"(shared_address(full)), "h"(blocks), "l"(static_cast<uint64_t>(reuse)), "r"(at[0]), \
               "r"(at[1]), "r"(at[2 % Rank]), "r"(at[3 % Rank]), "r"(at[4 % Rank])                              \
               : "memory")
#define GPUPRIM_LOAD_BOX_OF_RANK(...)                                             \
  if constexpr (Rank == 2) GPUPRIM_LOAD_BOX("2d", "%5, %6", __VA_ARGS__);         \
  if constexpr (Rank == 3) GPUPRIM_LOAD_BOX("3d", "%5, %6, %7", __VA_ARGS__);     \
  if constexpr (Rank == 4) GPUPRIM_LOAD_BOX("4d", "%5, %6, %7, %8", __VA_ARGS__); \
  if constexpr (Rank == 5) GPUPRIM_LOAD_BOX("5d", "%5, %6, %7, %8, %9", __VA_ARGS__)

template <bool Multicast, int Rank>
__device__ void load_box(void* box, const CUtensorMap* map, const int32_t (&at)[Rank], uint64_t* full, uint16_t blocks,
                         Reuse reuse) {
  if constexpr (Multicast) {
    GPUPRIM_LOAD_BOX_OF_RANK(".multicast::cluster", "%3, ");
  } else {
    GPUPRIM_LOAD_BOX_OF_RANK("", "");
  }
}

#undef GPUPRIM_LOAD_BOX_OF_RANK
#undef GPUPRIM_LOAD_BOX

}  // namespace detail

// Starts a load. The origin may be negative; what lies outside the tensor arrives as zeros.
template <class TileType, unsigned Rank>
__device__ void load_tile(TileType& tile, const TileMap<TileType, Rank>& map,
                          const int32_t (&origin)[static_cast<int>(Rank)], const PipelineSlot& slot,
                          Reuse reuse = Reuse::kLikely) {
  detail::load_box<false>(tile.elements, &map.descriptor, origin, slot.full, 0, reuse);
}

// Starts a load into the same tile of every block in `blocks`, a row or column mask of ClusterPlace. Blocks can share
// the work by each loading some rows, from a `first_row` that is a multiple of 8.
template <class TileType, unsigned Rank>
__device__ void multicast_tile(TileType& tile, const TileMap<TileType, Rank>& map,
                               const int32_t (&origin)[static_cast<int>(Rank)], const PipelineSlot& slot,
                               uint16_t blocks, unsigned first_row = 0, Reuse reuse = Reuse::kLikely) {
  detail::load_box<true>(&tile.elements[first_row * TileType::kColumns], &map.descriptor, origin, slot.full, blocks,
                         reuse);
}

// Every thread that wrote a tile calls this, then synchronises with the thread that stores it.
__device__ inline void fence_tile_writes() { cuda::ptx::fence_proxy_async(cuda::ptx::space_shared); }

// Starts a store. The origin is not negative. What lies outside the tensor is dropped, but only in whole 16 bytes: a
// row that ends between two such boundaries is written up to the next.
template <class TileType, unsigned Rank>
__device__ void store_tile(const TileType& tile, const TileMap<TileType, Rank>& map,
                           const int32_t (&origin)[static_cast<int>(Rank)]) {
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, &map.descriptor, origin,
                                  tile.elements);
  cuda::ptx::cp_async_bulk_commit_group();
}

// Waits until all but the last `Pending` of this thread's stores have read their tiles. Needed before a tile is
// written again, and before the block exits.
template <int Pending = 0>
__device__ void wait_until_tiles_read() {
  cuda::ptx::cp_async_bulk_wait_group_read(cuda::ptx::n32_t<Pending>{});
}

}  // namespace gpuprim
