#pragma once

#include "runtime/queue.hpp"

namespace gpuprim::scan {

void run(Queue& queue, const gpuprim_scan_args& args);

}  // namespace gpuprim::scan
