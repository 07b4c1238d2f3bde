#pragma once

#include "partition/plan.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim::partition {

void launch_count(GpuQueue& queue, const Pass& pass, const Counts& counts, FaultWord faults, bool dependent);
void launch_sum_counts(GpuQueue& queue, int buckets, const Counts& counts, bool dependent);
void launch_place(GpuQueue& queue, const Pass& pass, const Counts& counts, const Plan& plan, FaultWord faults,
                  bool dependent);

// The first `length` of the problem's indices are in place. Does nothing where `needed` is given and holds 0.
void launch_find_offsets(GpuQueue& queue, const Problem& sorted, const int* needed, bool dependent);

}  // namespace gpuprim::partition
