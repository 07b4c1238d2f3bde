// Runs work on many threads, and ends the program if one hangs.
#pragma once

#include <chrono>
#include <future>
#include <iostream>

#include "support/fixtures.hpp"

namespace gpuprim::test {

using Clock = std::chrono::steady_clock;

inline int thread_count() { return small_run() ? 2 : 16; }

// Threads that hang cannot be joined. Until the deadline, `cuda-gdb -p PID -ex 'info cuda kernels'` shows what is
// stuck.
inline void on_every_thread(Clock::duration expected, const std::function<void(int)>& work) {
  const auto deadline = Clock::now() + expected + std::chrono::minutes(small_run() ? 10 : 1);
  std::vector<std::future<void>> threads;
  for (int index = 0; index < thread_count(); ++index) threads.push_back(std::async(std::launch::async, work, index));
  for (int index = 0; index < thread_count(); ++index) {
    if (threads[index].wait_until(deadline) != std::future_status::ready) {
      std::cerr << "thread " << index << " hangs\n";
      std::abort();
    }
    EXPECT_NO_THROW(threads[index].get());
  }
}

}  // namespace gpuprim::test
