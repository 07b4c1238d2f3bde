#pragma once

#include "partition/plan.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim::partition {

void launch_count(GpuQueue& queue, const Pass& pass, const Counts& counts, FaultWord faults, bool dependent);
void launch_sum_counts(GpuQueue& queue, int buckets, const Counts& counts, bool dependent);
void launch_place(GpuQueue& queue, const Pass& pass, const Counts& counts, const Plan& plan, FaultWord faults,
                  bool dependent);

// The problem's keys are in order, and all have a bucket.
void launch_find_offsets(GpuQueue& queue, const Problem& sorted, bool dependent);

}  // namespace gpuprim::partition
