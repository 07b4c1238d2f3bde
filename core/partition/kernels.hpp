#pragma once

#include "partition/plan.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim::partition {

void launch_count(GpuQueue& queue, const Problem& problem, const Counts& counts, FaultWord faults, bool dependent);
void launch_sum_counts(GpuQueue& queue, int buckets, const Counts& counts, bool dependent);
void launch_place(GpuQueue& queue, const Problem& problem, const Counts& counts, const Plan& plan, FaultWord faults,
                  bool dependent);

void launch_sort(GpuQueue& queue, const Problem& problem, FaultWord faults);

}  // namespace gpuprim::partition
