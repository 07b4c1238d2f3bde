#pragma once

#include "runtime/queue.hpp"

namespace gpuprim::partition {

void run(Queue& queue, const gpuprim_partition_args& args);

}  // namespace gpuprim::partition
