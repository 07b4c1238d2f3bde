// What every kernel does to get from a row's position in a slab to its two addresses.
#pragma once

#include <algorithm>
#include <gpuprim/dependent_launch.cuh>

#include "rows/kernels.hpp"
#include "tile_copy/vectors.cuh"

namespace gpuprim::rows {

// Every thread calls this first. Returns how many of the slab's rows lie within the batch's length.
__device__ inline int begin_slab(const Slab& slab) {
  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t length = slab.length.read(slab.faults, blockIdx.x == 0 && threadIdx.x == 0);
  return static_cast<int>(std::clamp<int64_t>(length - slab.first_row, 0, slab.most_rows));
}

// Negative for a row to skip. Has no branches, so that the loads of several calls overlap.
__device__ inline int64_t index_at(const Slab& slab, unsigned row) {
  const uint64_t address = slab.indices + row * slab.index_stride;
  const int low = global_word<int>(address);
  int high = global_word<int>(address + (slab.wide_indices ? sizeof(int) : 0));
  if (!slab.wide_indices) high = slab.signed_indices ? low >> 31 : 0;
  if (!slab.signed_indices && high < 0) high = INT32_MAX;
  if (slab.superseded != nullptr && slab.superseded[row] != 0) high = -1;
  return static_cast<int64_t>(static_cast<uint64_t>(high) << 32 | static_cast<unsigned>(low));
}

__device__ inline bool in_table(const Slab& slab, int64_t index) {
  return static_cast<uint64_t>(index) < slab.table_rows;
}

__device__ inline void report_if_past_table(const Slab& slab, int64_t index) {
  if (index >= static_cast<int64_t>(slab.table_rows)) slab.faults.raise(Fault::kIndexOutOfRange, index);
}

// The index is in the table.
__device__ inline Run run_of(const Slab& slab, unsigned row, int64_t index) {
  const uint64_t in_table = slab.table + index * slab.table_stride;
  const uint64_t in_batch = slab.rows + row * slab.rows_stride;
  return {slab.gathers ? in_table : in_batch, slab.gathers ? in_batch : in_table, slab.row_bytes, 0, slab.row_bytes};
}

// For kernels that give each lane at most one row at a time. A run of no bytes stands for none.
__device__ inline Run checked_run_of(const Slab& slab, unsigned row) {
  const int64_t index = index_at(slab, row);
  report_if_past_table(slab, index);
  return in_table(slab, index) ? run_of(slab, row, index) : Run{};
}

// Calls body(first) for each batch of `per_warp` pieces that falls to this warp.
template <class Body>
__device__ void for_each_warp_batch(int pieces, int per_warp, Body body) {
  const unsigned warps_per_block = blockDim.x / kWarpLanes;
  const unsigned warp = blockIdx.x * warps_per_block + threadIdx.x / kWarpLanes;
  for (unsigned first = warp * per_warp; first < pieces; first += gridDim.x * warps_per_block * per_warp) body(first);
}

}  // namespace gpuprim::rows
