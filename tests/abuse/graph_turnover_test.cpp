// Destroys running graphs, the library's and a caller's own, whose dependent-launch latches the driver hands straight
// on.
#include <atomic>
#include <deque>

#include "abuse/job.hpp"
#include "abuse/threads.hpp"
#include "runtime/own_cuda.hpp"

namespace gpuprim::test {
namespace {

// Returns how many graphs it made.
int turn_over_graphs(int seed, Clock::duration duration) {
  Dice dice(seed);
  const TestQueue queue(0);
  const auto stream = static_cast<cudaStream_t>(queue.stream());
  std::deque<Job> jobs;
  std::vector<const Job*> all;
  for (const Operation& operation : operations()) {
    // Reductions have the most kernels.
    for (int copies = std::string_view(operation.name) == "reduce" ? 12 : 1; copies > 0; --copies) {
      all.push_back(&jobs.emplace_back(queue, Call::draw(operation, dice, small_run() ? 1 << 12 : 1 << 16)));
    }
  }

  int graphs = 0;
  for (const auto end = Clock::now() + duration; graphs == 0 || Clock::now() < end; ++graphs) {
    for (const Job*& job : all) std::swap(job, dice.pick(all));
    const Jobs chain(all.begin(), all.begin() + dice.between(2, 8));
    const auto record = [&] { queue_up(queue, chain); };
    const int64_t replays = dice.between(1, small_run() ? 2 : 30);
    if (dice.one_in(2)) {
      const OwnGraph graph = capture_in_mode(cudaStreamCaptureModeRelaxed, stream, record);
      for (int i = 0; i < replays; ++i) must(cudaGraphLaunch(graph.get(), stream));
    } else {
      const TestGraph graph = queue.capture(record);
      for (int i = 0; i < replays; ++i) must(gpuprim_graph_launch, queue, graph.get());
    }
    check(queue, chain, "in a graph that was destroyed while it ran");
  }
  return graphs;
}

using GraphTurnover = GpuTest;

TEST_F(GraphTurnover, NothingHangsAndEveryResultIsRight) {
  const std::chrono::seconds duration(setting("GPUPRIM_STRESS_SECONDS", 1));
  std::atomic<int> graphs = 0;
  on_every_thread(duration, [&](int index) { graphs += turn_over_graphs(index, duration); });
  std::cout << graphs << " graphs\n";
}

}  // namespace
}  // namespace gpuprim::test
