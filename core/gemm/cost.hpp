// Estimates how long a plan takes, closely enough to rank plans.
#pragma once

#include "gemm/plan.hpp"

namespace gpuprim::gemm {

// `shape` is already swapped, if the plan says so.
double estimate_microseconds(const Plan& plan, const Shape& shape, const DeviceProperties& device);

}  // namespace gpuprim::gemm
