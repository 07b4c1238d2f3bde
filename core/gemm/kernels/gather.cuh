// Adds the slices of a tile within a cluster, whose blocks along z each hold one. Every 16 rows have an owner among
// those blocks. The other blocks send it their sums, and it adds them in a fixed order.
#pragma once

#include <gpuprim/cluster.cuh>

namespace gpuprim::gemm {

// Every thread of the cluster that has not exited calls it, once it has finished with the memory at `inbox`. `arrived`
// is a barrier for each warp. Returns whether this warp now holds the whole sums.
template <int Count>
__device__ bool gather_slices(float (&sums)[Count], bool has_rows, unsigned warp, uint64_t* arrived, void* inbox) {
  namespace ptx = cuda::ptx;
  constexpr unsigned kVectors = 32 * Count / 4;  // In a warp's sums.
  const ClusterPlace<LaunchedCluster> place;
  const unsigned senders = place.extent.z - 1;
  const unsigned turn = warp / place.extent.z;
  const unsigned owner = warp - turn * place.extent.z;
  const bool owns = owner == place.index.z;
  float4* letters = static_cast<float4*>(inbox) + turn * senders * kVectors + threadIdx.x % 32;
  arrived += warp;
  if (owns && threadIdx.x % 32 == 0) {
    ptx::mbarrier_init(arrived, 1U);
    ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  }
  __syncwarp();
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
  if (!has_rows) return false;

  if (!owns) {
    const unsigned rank = place.rank_at(place.index.x, place.index.y, owner);
    const unsigned to = cluster_address(letters + (place.index.z - (place.index.z > owner ? 1 : 0)) * kVectors, rank);
    const unsigned barrier = cluster_address(arrived, rank);
#pragma unroll
    for (int i = 0; i < Count; i += 4) {
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
              to + 32 * 4 * i),
          "f"(sums[i]), "f"(sums[i + 1]), "f"(sums[i + 2]), "f"(sums[i + 3]), "r"(barrier)
          : "memory");
    }
    return false;
  }

  if (threadIdx.x % 32 == 0) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, arrived,
                                   senders * kVectors * sizeof(float4));
  }
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, arrived, 0)) {
  }
#pragma unroll 1
  for (unsigned sender = 0; sender < senders; ++sender, letters += kVectors) {
#pragma unroll
    for (int i = 0; i < Count; i += 4) {
      const float4 more = letters[32 * i / 4];
      sums[i] += more.x;
      sums[i + 1] += more.y;
      sums[i + 2] += more.z;
      sums[i + 3] += more.w;
    }
  }
  return true;
}

}  // namespace gpuprim::gemm
