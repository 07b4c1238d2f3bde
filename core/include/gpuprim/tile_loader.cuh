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

// libcu++'s transfers take no cache policy. The instruction is cp.async.bulk, `kind`, the rank, `before`, the map with
// the coordinates, and `after`.
#define GPUPRIM_BOX(rank, coordinates, kind, before, after)                                                          \
  asm volatile("cp.async.bulk" kind rank before " [%1, {" coordinates "}], " after ";" ::"r"(box), "l"(map),         \
               "r"(full), "h"(blocks), "l"(static_cast<uint64_t>(reuse)), "r"(at[0]), "r"(at[1]), "r"(at[2 % Rank]), \
               "r"(at[3 % Rank]), "r"(at[4 % Rank])                                                                  \
               : "memory")
#define GPUPRIM_BOX_OF_RANK(...)                                              \
  if constexpr (Rank == 2) GPUPRIM_BOX(".2d", "%5, %6", __VA_ARGS__);         \
  if constexpr (Rank == 3) GPUPRIM_BOX(".3d", "%5, %6, %7", __VA_ARGS__);     \
  if constexpr (Rank == 4) GPUPRIM_BOX(".4d", "%5, %6, %7, %8", __VA_ARGS__); \
  if constexpr (Rank == 5) GPUPRIM_BOX(".5d", "%5, %6, %7, %8, %9", __VA_ARGS__)
#define GPUPRIM_TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes"

enum class Transfer : uint8_t { kLoad, kMulticast, kPrefetch };

// `box` and `full` are shared addresses.
template <Transfer Kind, int Rank>
__device__ void move_box(const CUtensorMap* map, const int32_t (&at)[Rank], Reuse reuse, unsigned box = 0,
                         unsigned full = 0, uint16_t blocks = 0) {
  if constexpr (Kind == Transfer::kLoad) {
    GPUPRIM_BOX_OF_RANK(".tensor", GPUPRIM_TO_SHARED ".L2::cache_hint [%0],", "[%2], %4");
  } else if constexpr (Kind == Transfer::kMulticast) {
    GPUPRIM_BOX_OF_RANK(".tensor", GPUPRIM_TO_SHARED ".multicast::cluster.L2::cache_hint [%0],", "[%2], %3, %4");
  } else {
    GPUPRIM_BOX_OF_RANK(".prefetch.tensor", ".L2.global.L2::cache_hint", "%4");
  }
}

#undef GPUPRIM_TO_SHARED
#undef GPUPRIM_BOX_OF_RANK
#undef GPUPRIM_BOX

}  // namespace detail

// Starts a load. The origin may be negative; what lies outside the tensor arrives as zeros.
template <class TileType, unsigned Rank>
__device__ void load_tile(TileType& tile, const TileMap<TileType, Rank>& map,
                          const int32_t (&origin)[static_cast<int>(Rank)], const PipelineSlot& slot,
                          Reuse reuse = Reuse::kLikely) {
  detail::move_box<detail::Transfer::kLoad>(&map.descriptor, origin, reuse, shared_address(tile.elements),
                                            shared_address(slot.full));
}

// Starts a load into the same tile of every block in `blocks`, a row or column mask of ClusterPlace. Blocks can share
// the work by each loading some rows, from a `first_row` that is a multiple of 8.
template <class TileType, unsigned Rank>
__device__ void multicast_tile(TileType& tile, const TileMap<TileType, Rank>& map,
                               const int32_t (&origin)[static_cast<int>(Rank)], const PipelineSlot& slot,
                               uint16_t blocks, unsigned first_row = 0, Reuse reuse = Reuse::kLikely) {
  detail::move_box<detail::Transfer::kMulticast>(&map.descriptor, origin, reuse,
                                                 shared_address(&tile.elements[first_row * TileType::kColumns]),
                                                 shared_address(slot.full), blocks);
}

// Starts bringing a tile into L2. Legal before wait_for_previous_kernel(), since that kernel's writes go to L2 too.
template <class TileType, unsigned Rank>
__device__ void prefetch_tile(const TileMap<TileType, Rank>& map, const int32_t (&origin)[static_cast<int>(Rank)],
                              Reuse reuse = Reuse::kLikely) {
  detail::move_box<detail::Transfer::kPrefetch>(&map.descriptor, origin, reuse);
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
