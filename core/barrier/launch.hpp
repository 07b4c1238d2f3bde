// Launching a caller's kernel so that all its blocks are resident, as a grid barrier needs.
#pragma once

#include <cstddef>
#include <span>

#include "runtime/gpu_queue.hpp"

namespace gpuprim::barrier {

int max_blocks(GpuQueue& queue, const gpuprim_barrier_launch_args& args);
void launch(GpuQueue& queue, const gpuprim_barrier_launch_args& args, std::span<const std::byte> parameters);

}  // namespace gpuprim::barrier
