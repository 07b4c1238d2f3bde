// The plain CPU versions, which are also the oracle for the kernels.
#pragma once

#include "reduce/problem.hpp"

namespace gpuprim::reduce {

void reduce_on_host(const DenseProblem& problem, FaultWord faults);
void segmented_reduce_on_host(const SegmentedProblem& problem, FaultWord faults);
void softmax_on_host(const SoftmaxProblem& problem, FaultWord faults);

}  // namespace gpuprim::reduce
