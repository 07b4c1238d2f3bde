// Copies aligned rows through the TMA pipeline: one thread loads tiles, and another stores them. TMA itself supplies
// the zeros outside the source and drops what lies outside the destination.
//
// In a cluster, each block multicasts its tile and stores its neighbour's, which measures the loader's multicast.
#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/tile_loader.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/vectors.cuh"

namespace gpuprim::tile_copy {
namespace {

template <int kBytes>
using RowsTile = Tile<uint64_t, kBytes / kTmaRowBytes, kTmaRowBytes / sizeof(uint64_t)>;

template <class TileType>
struct Job {
  TileMap<TileType, kMaxRank> source;  // Of the part of the window that lies inside the source.
  TileMap<TileType, kMaxRank> destination;
  std::array<int, kMaxRank> source_start;
  std::array<Digit, kMaxRank - 1> digits;
  int tiles;
  unsigned stages;

  // A tile past the last lies outside both tensors.
  __device__ void find_corner(int tile, int32_t (&corner)[kMaxRank]) const {
#pragma unroll
    for (int axis = 0; axis < kMaxRank - 1; ++axis) corner[axis] = digits[axis].take(tile);
    corner[kMaxRank - 1] = tile;
    corner[0] *= TileType::kColumns;
    corner[1] *= TileType::kRows;
  }
};

using Ring = Pipeline<kMaxStages, LaunchedCluster>;

template <class TileType>
__device__ void load_tiles(const Job<TileType>& job, Ring& ring, TileType* stages) {
  const ClusterPlace<LaunchedCluster> place;
  for (int first = blockIdx.x - place.index.x; first < job.tiles; first += gridDim.x) {
    int32_t corner[kMaxRank];
    job.find_corner(first + place.index.x, corner);
#pragma unroll
    for (int axis = 0; axis < kMaxRank; ++axis) corner[axis] -= job.source_start[axis];
    const PipelineSlot slot = ring.acquire(place.extent.x * TileType::kBytes);
    TileType& tile = stages[slot.stage * place.extent.x + place.index.x];
    if (place.extent.x == 1) {
      load_tile(tile, job.source, corner, slot);
    } else {
      multicast_tile(tile, job.source, corner, slot, place.row_mask());
    }
  }
  ring.tail();
}

// The whole warp calls this. A stage is released one turn late, so that its store overlaps the next.
template <class TileType>
__device__ void store_tiles(const Job<TileType>& job, Ring& ring, const TileType* stages) {
  const ClusterPlace<LaunchedCluster> place;
  const unsigned neighbour = (place.index.x + 1) % place.extent.x;
  bool holding = false;
  for (int first = blockIdx.x - place.index.x; first < job.tiles; first += gridDim.x) {
    int32_t corner[kMaxRank];
    job.find_corner(first + neighbour, corner);
    const TileType& tile = stages[ring.wait() * place.extent.x + neighbour];
    if (threadIdx.x == warpSize) store_tile(tile, job.destination, corner);
    wait_until_tiles_read<1>();
    if (holding) ring.release_unfenced();
    holding = true;
  }
  wait_until_tiles_read();
  if (holding) ring.release_unfenced();
}

template <class TileType>
__global__ void __launch_bounds__(kTmaThreads) copy_with_tma(const __grid_constant__ Job<TileType> job) {
  extern __shared__ __align__(tile_alignment(Swizzle::kNone)) char shared[];
  __shared__ PipelineBarriers<kMaxStages> barriers;
  const bool loads = threadIdx.x == 0;
  const bool stores = threadIdx.x >= warpSize;
  if (loads) {
    prefetch_map(job.source);
    prefetch_map(job.destination);
  }
  Ring ring(barriers, stores ? PipelineRole::kConsumer : PipelineRole::kProducer, 1, job.stages);
  wait_for_previous_kernel();
  allow_next_kernel();
  if (loads) load_tiles(job, ring, reinterpret_cast<TileType*>(shared));
  if (stores) store_tiles(job, ring, reinterpret_cast<const TileType*>(shared));
}

template <class TileType>
void launch_with(GpuQueue& queue, const Plan& plan, const LaunchShape& shape) {
  Job<TileType> job{.tiles = static_cast<int>(plan.tiles()), .stages = static_cast<unsigned>(plan.stages)};
  TiledTensor<kMaxRank> source{};
  TiledTensor<kMaxRank> destination{reinterpret_cast<const void*>(plan.layout.destination)};
  uint64_t source_address = plan.layout.source;
  for (int index = 0; index < kMaxRank; ++index) {
    const bool used = index < plan.layout.rank;
    const Axis axis = used ? plan.layout.axes[index] : Axis{1, kVectorBytes, kVectorBytes};
    source_address += axis.first * axis.source_stride;
    job.source_start[index] = static_cast<int>(axis.first);
    source.shape[index] = axis.last - axis.first;
    destination.shape[index] = axis.size;
    if (index > 0) {
      source.stride_bytes[index - 1] = axis.source_stride;
      destination.stride_bytes[index - 1] = axis.destination_stride;
    }
    if (used && index < kMaxRank - 1) job.digits[index] = Digit(plan.tiles_along(index));
  }
  source.data = reinterpret_cast<const void*>(source_address);
  check(job.source.encode(source), "describe the source to TMA");
  check(job.destination.encode(destination), "describe the destination to TMA");
  queue.launch(copy_with_tma<TileType>, shape, job);
}

template <int kBytes = kSmallestTileBytes>
void launch_with_planned_tile(GpuQueue& queue, const Plan& plan, const LaunchShape& shape) {
  if constexpr (kBytes < kLargestTileBytes) {
    if (plan.tile_bytes > kBytes) return launch_with_planned_tile<2 * kBytes>(queue, plan, shape);
  }
  launch_with<RowsTile<kBytes>>(queue, plan, shape);
}

}  // namespace

void launch_tma(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  shape.shared_bytes = plan.shared_bytes;
  shape.cluster = plan.cluster;
  launch_with_planned_tile(queue, plan, shape);
}

}  // namespace gpuprim::tile_copy
