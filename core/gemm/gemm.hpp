#pragma once

#include "runtime/queue.hpp"

namespace gpuprim::gemm {

void run(Queue& queue, const gpuprim_gemm_args& args);

}  // namespace gpuprim::gemm
