#pragma once

#include "runtime/queue.hpp"
#include "scan/integers.hpp"

namespace gpuprim::scan {

struct Problem {
  const void* input;
  Dtype input_dtype;
  int64_t items;
  IntegerArray output;  // One longer than the input if it takes the total.
  bool exclusive;

  static Problem checked(Queue& queue, const gpuprim_scan_args& args);

  bool wants_total() const { return output.size > items; }
};

void run_on_host(const Problem& problem, FaultWord faults);

}  // namespace gpuprim::scan
