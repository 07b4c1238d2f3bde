#pragma once

#include "gpuprim.h"
#include "runtime/queue.hpp"

namespace gpuprim::rows {

void gather(Queue& queue, const gpuprim_gather_args& args);
void scatter(Queue& queue, const gpuprim_scatter_args& args);

}  // namespace gpuprim::rows
