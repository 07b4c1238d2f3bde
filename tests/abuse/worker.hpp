// One thread's part in the stress test.
#pragma once

#include <deque>

#include "abuse/job.hpp"
#include "barrier/harness.hpp"

namespace gpuprim::test {

// It has a queue, a few calls of every operation and a barrier of its own. A wrong result throws.
class Worker {
 public:
  Worker(int seed, gpuprim_queue* shared);

  // Takes every step with every call, so that all kernels are loaded and all scratch has reached its size.
  void warm_up();
  // Runs a few calls back to back, in one of the ways below, and checks them. Returns how many.
  int take_random_step();
  int64_t graphs_captured() const { return graphs_captured_; }

 private:
  gpuprim_queue* either_queue() { return dice_.one_in(2) ? shared_ : own_; }

  void call_directly(gpuprim_queue* queue, const Jobs& jobs);
  void capture_and_replay(const Jobs& jobs);
  void replay_lasting_graph();
  void use_brief_queue(const Jobs& jobs);
  void meet_at_barrier();
  void raise_fault();

  Dice dice_;
  gpuprim_queue* shared_;
  TestQueue own_;
  std::deque<Job> jobs_;
  Jobs all_jobs_;
  TestGraph lasting_graph_;
  unsigned barrier_blocks_;
  TestBarrier barrier_;
  Buffer totals_;
  Buffer fault_data_;
  int64_t graphs_captured_ = 0;
};

}  // namespace gpuprim::test
