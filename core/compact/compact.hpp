#pragma once

#include "runtime/queue.hpp"

namespace gpuprim::compact {

void run(Queue& queue, const gpuprim_compact_args& args);

}  // namespace gpuprim::compact
