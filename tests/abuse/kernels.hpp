// The stress test's own kernels.
#pragma once

#include <cstdint>

namespace gpuprim::test {

// Queues blocks that each keep a whole multiprocessor to themselves for a while.
void hog_multiprocessors(void* stream, int blocks, int microseconds);

// In each round every block adds its index + 1 by an all-reduce. totals[block] gets the sum over the rounds.
struct Census {
  uint64_t barrier;
  uint64_t totals;
  uint32_t rounds;
};
// A CUfunction that takes a Census.
uint64_t census_kernel();

}  // namespace gpuprim::test
