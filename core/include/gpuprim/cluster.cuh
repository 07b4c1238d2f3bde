// Thread block clusters: their shape, and a block's place in one. Needs sm_90.
#pragma once

#include <cstdint>
#include <cuda/ptx>
#include <gpuprim/async_copy.cuh>

namespace gpuprim {

// More than 8 needs cudaFuncAttributeNonPortableClusterSizeAllowed.
inline constexpr unsigned kMaxClusterBlocks = 16;

// The shared::cluster address that `local`, in this block's shared memory, has in the block of `rank`.
__device__ inline unsigned cluster_address(const void* local, unsigned rank) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(local)), "r"(rank));
  return address;
}

// A shape known when compiling. The kernel must be launched with it.
template <unsigned X, unsigned Y = 1, unsigned Z = 1>
struct ClusterShape {
  static_assert(X * Y * Z >= 1 && X * Y * Z <= kMaxClusterBlocks, "a cluster has 1 to 16 blocks");
  __host__ __device__ static constexpr dim3 extent() { return {X, Y, Z}; }
};

// Whatever shape the kernel was launched with.
struct LaunchedCluster {
  __device__ static dim3 extent() {
    return {cuda::ptx::get_sreg_cluster_nctaid_x(), cuda::ptx::get_sreg_cluster_nctaid_y(),
            cuda::ptx::get_sreg_cluster_nctaid_z()};
  }
};

// A block's row is the blocks that differ from it only in x, and its column those that differ only in y.
template <class Shape>
struct ClusterPlace {
  dim3 extent = Shape::extent();
  dim3 index{cuda::ptx::get_sreg_cluster_ctaid_x(), cuda::ptx::get_sreg_cluster_ctaid_y(),
             cuda::ptx::get_sreg_cluster_ctaid_z()};

  __device__ unsigned blocks() const { return extent.x * extent.y * extent.z; }
  __device__ unsigned rank_at(unsigned x, unsigned y, unsigned z) const { return x + extent.x * (y + extent.y * z); }
  __device__ unsigned rank_at(unsigned x, unsigned y) const { return rank_at(x, y, index.z); }

  // Multicast masks. Both include this block.
  __device__ uint16_t row_mask() const { return ((1U << extent.x) - 1) << rank_at(0, index.y); }
  __device__ uint16_t column_mask() const {
    unsigned mask = 0;
#pragma unroll 1
    for (unsigned y = 0; y < extent.y; ++y) mask |= 1U << rank_at(index.x, y);
    return mask;
  }

  // The blocks of the row and the column, this one counted once.
  __device__ unsigned neighbours() const { return extent.x + extent.y - 1; }
  __device__ unsigned neighbour_rank(unsigned neighbour) const {
    if (neighbour < extent.x) return rank_at(neighbour, index.y);
    const unsigned y = neighbour - extent.x;
    return rank_at(index.x, y < index.y ? y : y + 1);
  }
};

}  // namespace gpuprim
