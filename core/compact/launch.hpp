#pragma once

#include "compact/plan.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim::compact {

void launch(GpuQueue& queue, const Problem& problem, const Plan& plan, FaultWord faults);

}  // namespace gpuprim::compact
