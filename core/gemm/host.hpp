#pragma once

#include "gemm/problem.hpp"

namespace gpuprim::gemm {

void run_on_host(const Problem& problem, FaultWord faults);

}  // namespace gpuprim::gemm
