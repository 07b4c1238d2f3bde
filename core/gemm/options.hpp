#pragma once

#include "gemm/plan.hpp"
#include "runtime/options.hpp"

namespace gpuprim::gemm {

Choices forced_choices(const OptionValues& options);
// For copies of the operands. A product that needs more runs in slabs.
int64_t scratch_limit_bytes(const OptionValues& options);

}  // namespace gpuprim::gemm
