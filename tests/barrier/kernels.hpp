// The tests' kernels, as the CUfunctions that the C ABI takes.
#pragma once

#include <cstdint>

#include "barrier/exercise.cuh"
#include "gpuprim.h"

namespace gpuprim::test {

// These take an Exercise.
uint64_t exercise_kernel();
uint64_t messages_kernel();  // Meets by sync() alone, and can fill a multiprocessor.
uint64_t messages_kernel_without_fences();
uint64_t messages_kernel_without_acquire();
// Makes an ordinary launch, which promises no residency.
void launch_messages_plainly(void* stream, unsigned blocks, unsigned threads, const Exercise& exercise);

// Block b is a member of parts[b % kParts]. All blocks meet at `whole` before and after.
struct Subsets {
  static constexpr unsigned kParts = 3;
  Exercise parts[kParts];
  Exercise whole;
};
uint64_t subsets_kernel();

// Every round: write a word, sync, read every block's word, sync. One block is late.
struct ReadAll {
  BarrierHandle barrier;
  unsigned* words;
  unsigned* mistakes;
  unsigned rounds;
  unsigned delay;  // In cycles.
};
uint64_t read_all_kernel();

// Adds 1 to its block's count and ends in sync() or, in odd blocks, arrive(). The fields are separate parameters.
struct LastAct {
  BarrierHandle barrier;
  unsigned* counts;
  unsigned rank_shift;
};
uint64_t last_act_kernel();
uint64_t clustered_kernel();  // Takes an Exercise, in clusters of 8.

// From values[round][block], the block's last thread writes results[round][op][block] for sum, min and max.
struct Reductions {
  BarrierHandle barrier;
  uint64_t values;
  uint64_t results;
  unsigned rounds;
};
uint64_t reductions_kernel(gpuprim_dtype dtype);

}  // namespace gpuprim::test
