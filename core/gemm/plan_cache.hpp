#pragma once

#include "gemm/plan.hpp"

namespace gpuprim::gemm {

// make_plan, remembered for recent shapes: the search takes several times as long as a launch.
Plan cached_plan(const Shape& shape, const DeviceProperties& device, const Choices& forced);

}  // namespace gpuprim::gemm
