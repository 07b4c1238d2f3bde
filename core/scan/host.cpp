#include "scan/problem.hpp"

namespace gpuprim::scan {
namespace {

uint64_t widened_item(const Problem& problem, int64_t index) {
  if (problem.input_dtype == Dtype::kI32) return static_cast<const int32_t*>(problem.input)[index];
  if (problem.input_dtype == Dtype::kU32) return static_cast<const uint32_t*>(problem.input)[index];
  return static_cast<const uint64_t*>(problem.input)[index];
}

}  // namespace

void run_on_host(const Problem& problem, FaultWord /*faults*/) {
  uint64_t sum = 0;
  for (int64_t index = 0; index < problem.items; ++index) {
    const uint64_t item = widened_item(problem, index);
    problem.output.store(index, problem.exclusive ? sum : sum + item);
    sum += item;
  }
  if (problem.wants_total()) problem.output.store(problem.items, sum);
}

}  // namespace gpuprim::scan
