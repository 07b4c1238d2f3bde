#pragma once

#include "runtime/gpu_queue.hpp"
#include "tile_copy/plan.hpp"

namespace gpuprim::tile_copy {

// `shape` has the plan's grid and block.
void launch_runs(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_transpose(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_boxes(GpuQueue& queue, const Plan& plan, LaunchShape shape);
void launch_tma(GpuQueue& queue, const Plan& plan, LaunchShape shape);  // Only in builds with sm_90a code.

}  // namespace gpuprim::tile_copy
