#pragma once

#include "runtime/gpu_queue.hpp"
#include "tile_copy/plan.hpp"

namespace gpuprim::tile_copy {

// `shape` has the plan's grid and block.
void launch_runs(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_transpose(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_interleave(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_records(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_boxes(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_tma(GpuQueue& queue, const Plan& plan, LaunchShape shape);  // Only in builds with sm_90a code.

// Two plans with blocks of one size, in one launch. `shape` is the first's.
void launch_runs_of_both(GpuQueue& queue, const Plan& first, const Plan& second, LaunchShape shape);

}  // namespace gpuprim::tile_copy
