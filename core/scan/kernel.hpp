#pragma once

#include "runtime/gpu_queue.hpp"
#include "scan/plan.hpp"

namespace gpuprim::scan {

void launch(GpuQueue& queue, const Problem& problem, const Plan& plan);

}  // namespace gpuprim::scan
