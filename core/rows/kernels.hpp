#pragma once

#include "rows/plan.hpp"
#include "runtime/gpu_queue.hpp"
#include "tile_copy/vectors.hpp"

namespace gpuprim::rows {

// What one launch copies. Addresses are those of the slab's first row and byte, and strides count bytes.
struct Slab {
  uint64_t table;
  uint64_t table_stride;
  uint64_t table_rows;
  uint64_t rows;
  uint64_t rows_stride;
  uint64_t indices;
  uint64_t index_stride;
  bool wide_indices;
  bool signed_indices;
  bool gathers;
  int row_bytes;
  int64_t first_row;
  int most_rows;
  Length length;  // Of the whole batch.
  FaultWord faults;
  AddressRange readable;
  const uint8_t* superseded;  // Optional: non-zero for each row whose index occurs again later in the slab.
};

// `shape` has the plan's grid and block.
void launch_registers(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape);
void launch_pipelined(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape);
void launch_bulk(GpuQueue& queue, const Plan& plan, const Slab& slab, LaunchShape shape);  // Only with sm_90a code.

size_t claims_scratch_bytes(int slab_rows);
// Returns what Slab::superseded needs, in `scratch`.
const uint8_t* launch_claims(GpuQueue& queue, const Slab& slab, void* scratch);

}  // namespace gpuprim::rows
