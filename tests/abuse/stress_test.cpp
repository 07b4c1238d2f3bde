// Sixteen threads, each with a queue of its own and one that they share, beside a stream that hogs the GPU.
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <thread>

#include "abuse/kernels.hpp"
#include "abuse/threads.hpp"
#include "abuse/worker.hpp"
#include "support/memory_use.hpp"

namespace gpuprim::test {
namespace {

using namespace std::chrono_literals;

int round_count() { return small_run() ? 1 : 8; }

// Takes from half to all of the multiprocessors, for a moment at a time.
void hog_until(const std::stop_token& stop) {
  auto device = sized<gpuprim_device_info>();
  must(gpuprim_device_get_info, 0, &device);
  const TestQueue queue(0);
  Dice dice(0);
  while (!stop.stop_requested()) {
    for (int i = 0; i < 4; ++i) {
      const int64_t blocks = dice.between(device.multiprocessors / 2, device.multiprocessors);
      hog_multiprocessors(queue.stream(), static_cast<int>(blocks), dice.pick({50, 300, 2000}));
    }
    queue.synchronize();
  }
}

// The driver itself keeps about 210 bytes for good of every launched graph that has a user object.
constexpr int64_t kDriverBytesPerGraph = 256;

using Workers = std::vector<std::optional<Worker>>;

struct MemoryUse {
  int64_t graphs = 0;
  int64_t pool = pool_bytes_in_use();
  int64_t free_on_device = free_device_bytes();
  int64_t heap = static_cast<int64_t>(mallinfo2().uordblks);
};

// The driver lets go of a destroyed graph on a thread of its own, and a later call frees the graph's scratch.
MemoryUse settled_memory_use(const TestQueue& queue, const Workers& workers) {
  for (int calls = 0; calls < 5; ++calls) {
    must(cudaDeviceSynchronize());
    std::this_thread::sleep_for(10ms);
    queue.synchronize();
  }
  MemoryUse use;
  for (const auto& worker : workers) use.graphs += worker->graphs_captured();
  return use;
}

// Caches fill and other processes come and go, but only a leak takes more in every round.
void expect_no_growth(const std::vector<MemoryUse>& use) {
  int64_t least_device_growth = INT64_MAX;
  int64_t least_heap_growth = INT64_MAX;
  for (size_t round = 1; round < use.size(); ++round) {
    least_device_growth = std::min(least_device_growth, use[round - 1].free_on_device - use[round].free_on_device);
    const int64_t drivers = (use[round].graphs - use[round - 1].graphs) * kDriverBytesPerGraph;
    least_heap_growth = std::min(least_heap_growth, use[round].heap - use[round - 1].heap - drivers);
  }
  EXPECT_LE(use.back().pool, use.front().pool);
  EXPECT_LE(least_device_growth, 0);
  EXPECT_LE(least_heap_growth, 4 << 10);
}

using Stress = GpuTest;

TEST_F(Stress, EveryResultIsRightNothingHangsAndMemoryDoesNotGrow) {
  const auto round_time = 1000ms * setting("GPUPRIM_STRESS_SECONDS", 1) / round_count();
  Workers workers(thread_count());
  on_every_thread(0s, [&](int index) { workers.at(index).emplace(index, queue()).warm_up(); });

  std::vector<MemoryUse> use{settled_memory_use(queue(), workers)};
  std::atomic<int64_t> checked = 0;
  for (int round = 0; round < round_count() && !HasFailure(); ++round) {
    {
      const std::jthread hog([](const std::stop_token& stop) { EXPECT_NO_THROW(hog_until(stop)); });
      const auto end = Clock::now() + round_time;
      on_every_thread(round_time, [&](int index) {
        do checked += workers.at(index)->take_random_step();
        while (Clock::now() < end);
      });
    }
    const MemoryUse& now = use.emplace_back(settled_memory_use(queue(), workers));
    std::cout << checked << " results checked, " << now.graphs << " graphs; bytes gained: pool "
              << now.pool - use[0].pool << ", device " << use[0].free_on_device - now.free_on_device << ", heap "
              << now.heap - use[0].heap << '\n'
              << std::flush;
  }
  if (!HasFailure() && !small_run()) expect_no_growth(use);
}

}  // namespace
}  // namespace gpuprim::test
