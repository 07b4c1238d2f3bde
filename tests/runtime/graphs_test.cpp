// Capturing and replaying, by the library's helpers and by the owner of a borrowed stream.
#include <thread>

#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test {
namespace {

bool is_idle(const TestQueue& queue) {
  return queue.on_host() || cudaStreamQuery(static_cast<cudaStream_t>(queue.stream())) == cudaSuccess;
}

TestGraph capture_run(const TestQueue& queue, const Workload& work, int times = 1) {
  return queue.capture([&] {
    for (int i = 0; i < times; ++i) EXPECT_THAT(work.run(queue), Succeeds());
  });
}

void replay(gpuprim_queue* queue, const TestGraph& graph, const Workload& work, int round) {
  work.prepare(queue, round);
  must(gpuprim_graph_launch, queue, graph.get());
}

class Graphs : public WorkloadTest {};
GPUPRIM_WITH_EACH_OPERATION(Graphs, GPUPRIM_DEVICE_HOST, 0);

TEST_P(Graphs, RecordInsteadOfRunningAndReadTheirInputAtReplay) {
  const Workload work(queue(), operation());
  work.prepare(queue(), 0);
  const TestGraph graph = capture_run(queue(), work);
  EXPECT_FALSE(work.holds_result(queue(), 0));
  for (int round = 0; round < 3; ++round) {
    replay(queue(), graph, work, round);
    EXPECT_TRUE(work.holds_result(queue(), round));
  }
}

TEST_P(Graphs, OutliveTheirQueueAndFinishBeforeTheyAreDestroyed) {
  const Workload work(queue(), operation());
  TestGraph graph = capture_run(TestQueue(device()), work);
  if (!queue().on_host()) slow_fill(queue().stream(), nullptr, 0, 0, 10'000);
  replay(queue(), graph, work, 1);
  graph.reset();
  EXPECT_TRUE(is_idle(queue()));
  EXPECT_TRUE(work.holds_result(queue(), 1));
}

TEST_P(Graphs, TwoFromAThreadThatExitedRunAtOnceAndApart) {
  const TestQueue left(device());
  const TestQueue right(device());
  const Workload first(queue(), operation());
  const Workload second(queue(), operation());
  const Workload direct(queue(), operation());
  std::vector<TestGraph> graphs;
  std::thread([&] {
    graphs.push_back(capture_run(queue(), first, rounds(20)));
    graphs.push_back(capture_run(queue(), second, rounds(20)));
  }).join();

  for (int round = 0; round < rounds(50); ++round) {
    replay(left, graphs[0], first, round);
    replay(right, graphs[1], second, round + 1);
    ASSERT_TRUE(direct.works(queue(), round + 2));
    ASSERT_TRUE(first.holds_result(left, round));
    ASSERT_TRUE(second.holds_result(right, round + 1));
  }
  graphs[0].reset();
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(direct.works(queue(), round));
    replay(right, graphs[1], second, round);
    EXPECT_TRUE(second.holds_result(right, round));
  }
}

TEST_P(Graphs, ACaptureMayMoveBetweenThreads) {
  const Workload work(queue(), operation());
  gpuprim_graph* captured = nullptr;
  std::thread([&] { EXPECT_THAT(call(gpuprim_capture_begin, queue()), Succeeds()); }).join();
  EXPECT_THAT(work.run(queue()), Succeeds());
  std::thread([&] { EXPECT_THAT(call(gpuprim_capture_end, queue(), &captured), Succeeds()); }).join();
  const TestGraph graph(captured, gpuprim_graph_destroy);
  replay(queue(), graph, work, 1);
  EXPECT_TRUE(work.holds_result(queue(), 1));
}

TEST_P(Graphs, RefusedCallsLeaveTheCaptureIntact) {
  const Workload work(queue(), operation());
  const TestGraph empty = queue().capture([] {});
  uint64_t spare = 0;
  const TestGraph graph = queue().capture([&] {
    const auto refused = IsRefusedWith("while the queue is being captured");
    EXPECT_THAT(call(gpuprim_allocate, queue(), GPUPRIM_MEMORY_DEVICE, 8, &spare), Succeeds());
    EXPECT_THAT(call(gpuprim_free, queue(), spare), refused);
    EXPECT_THAT(call(gpuprim_upload, queue(), spare, &spare, 8), refused);
    EXPECT_THAT(call(gpuprim_download, queue(), &spare, spare, 8), refused);
    EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), refused);
    EXPECT_THAT(call(gpuprim_capture_begin, queue()), refused);
    EXPECT_THAT(call(gpuprim_graph_launch, queue(), empty.get()), refused);
    EXPECT_THAT(work.run_on(queue(), 0), IsRefusedWith("null address"));
    work.prepare(queue(), 1);
    EXPECT_THAT(work.run(queue()), Succeeds());
  });
  must(gpuprim_free, queue(), spare);
  must(gpuprim_graph_launch, queue(), empty.get());
  replay(queue(), graph, work, 0);
  EXPECT_TRUE(work.holds_result(queue(), 1));
  gpuprim_graph* none = nullptr;
  EXPECT_THAT(call(gpuprim_capture_end, queue(), &none), IsRefusedWith("no capture to end"));
}

TEST_P(Graphs, OneMayBeDestroyedWhileItsQueueCapturesTheNext) {
  const Workload work(queue(), operation());
  TestGraph first = capture_run(queue(), work);
  if (!queue().on_host()) slow_fill(queue().stream(), nullptr, 0, 0, 10'000);
  replay(queue(), first, work, 0);
  const TestGraph second = queue().capture([&] {
    EXPECT_THAT(work.run(queue()), Succeeds());
    first.reset();
  });
  EXPECT_TRUE(is_idle(queue()));
  EXPECT_TRUE(work.holds_result(queue(), 0));
  replay(queue(), second, work, 1);
  EXPECT_TRUE(work.holds_result(queue(), 1));
}

TEST_P(Graphs, DestroyingAQueueAbandonsItsCapture) {
  const Workload work(queue(), operation());
  work.prepare(queue(), 0);
  {
    const TestQueue capturing(device());
    must(gpuprim_capture_begin, capturing);
    EXPECT_THAT(work.run(capturing), Succeeds());
  }
  EXPECT_FALSE(work.holds_result(queue(), 0));
  EXPECT_TRUE(work.works(queue()));
}

class OwnersCapture : public WorkloadTest {};
GPUPRIM_WITH_EACH_OPERATION(OwnersCapture, 0);

TEST_P(OwnersCapture, SurvivesCleanUpOnThisThreadAndAnother) {
  const OwnStream stream = new_stream();
  const TestQueue borrowed(0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
  const Workload work(queue(), operation());
  // What a garbage collector may do at any time: free buffers, graphs and queues.
  const auto come_and_go = [&] {
    const TestQueue other(0);
    const Workload others_work(other, operation());
    const Buffer pinned(other, 64, 0, GPUPRIM_MEMORY_PINNED);
    EXPECT_TRUE(others_work.works(other));
    replay(other, capture_run(other, others_work), others_work, 1);
    EXPECT_TRUE(others_work.holds_result(other, 1));
  };
  const OwnGraph graph = capture_globally(stream.get(), [&] {
    work.prepare(borrowed, 2);
    come_and_go();
    EXPECT_THAT(work.run(borrowed), Succeeds());
    std::thread([&] { EXPECT_NO_THROW(come_and_go()); }).join();
  });
  must(cudaGraphLaunch(graph.get(), stream.get()));
  EXPECT_TRUE(work.holds_result(borrowed, 2));
}

TEST_P(OwnersCapture, HasDependentLaunchesOnlyOnRequest) {
  GPUPRIM_NEED_HOPPER();
  const Workload work(queue(), operation());
  const auto stream = static_cast<cudaStream_t>(queue().stream());
  const auto dependent_edges = [&] {
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 2; ++i) EXPECT_THAT(work.run(queue()), Succeeds());
    cudaGraph_t graph = nullptr;
    must(cudaStreamEndCapture(stream, &graph));
    size_t count = 64;
    std::vector<cudaGraphNode_t> nodes(2 * count);
    std::vector<cudaGraphEdgeData> edges(count);
    must(cudaGraphGetEdges(graph, nodes.data(), nodes.data() + count, edges.data(), &count));
    must(cudaGraphDestroy(graph));
    return std::ranges::count(edges, cudaGraphDependencyTypeProgrammatic, &cudaGraphEdgeData::type);
  };
  EXPECT_EQ(dependent_edges(), 0);
  queue().set_option("pdl", "true");
  EXPECT_GT(dependent_edges(), 0);
}

TEST_P(OwnersCapture, MayCreateTheQueueButNotEndOrDestroy) {
  const OwnStream stream = new_stream();
  const Workload work(queue(), operation());
  std::optional<TestQueue> borrowed;
  const OwnGraph graph = capture_globally(stream.get(), [&] {
    borrowed.emplace(0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
    work.prepare(*borrowed, 3);
    EXPECT_THAT(work.run(*borrowed), Succeeds());
    gpuprim_graph* none = nullptr;
    EXPECT_THAT(call(gpuprim_capture_end, *borrowed, &none), IsRefusedWith("no capture to end"));
    EXPECT_THAT(call(gpuprim_queue_destroy, *borrowed), IsRefusedWith("being captured"));
  });
  borrowed.reset();
  must(cudaGraphLaunch(graph.get(), static_cast<cudaStream_t>(queue().stream())));
  EXPECT_TRUE(work.holds_result(queue(), 3));
}

TEST_P(OwnersCapture, ThatIsBrokenIsReportedAndLeavesTheQueueUsable) {
  GPUPRIM_PROVOKES_CUDA_ERRORS();
  const Workload work(queue(), operation());
  auto* stream = static_cast<cudaStream_t>(queue().stream());
  must(gpuprim_capture_begin, queue());
  EXPECT_NE(cudaStreamSynchronize(stream), cudaSuccess);
  cudaGetLastError();
  EXPECT_THAT(work.run(queue()), FailsWith(GPUPRIM_ERROR_CUDA, "capture"));
  gpuprim_graph* graph = nullptr;
  EXPECT_THAT(call(gpuprim_capture_end, queue(), &graph), FailsWith(GPUPRIM_ERROR_CUDA, "capture"));
  EXPECT_TRUE(work.works(queue()));
}

}  // namespace
}  // namespace gpuprim::test
