// A fault that queued work finds is returned once, by the next call that uses the queue.
#include "runtime/faults.hpp"

#include "runtime/error.hpp"
#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test {
namespace {

class Faults : public WorkloadTest {
 protected:
  // Waits as the owner of a borrowed stream would, so that the library is not asked.
  void finish_unnoticed(const TestQueue& queue) const {
    if (!queue.on_host()) must(cudaStreamSynchronize(static_cast<cudaStream_t>(queue.stream())));
  }

  void raise(const Workload& work) const {
    ASSERT_THAT(work.run_into_fault(queue()), Succeeds());
    finish_unnoticed(queue());
  }
};
GPUPRIM_WITH_EACH_OPERATION(Faults, GPUPRIM_DEVICE_HOST, 0);

TEST_P(Faults, AreReturnedOnceByAnyCallThatQueuesOrWaits) {
  const Workload work(queue(), operation());
  const Buffer buffer(queue(), std::vector<uint8_t>{1, 2});
  const TestGraph graph = queue().capture([&] { buffer.fill(0); });
  uint8_t byte = 9;
  const std::function<Outcome()> calls[] = {
      [&] { return call(gpuprim_queue_synchronize, queue()); },
      [&] { return work.run(queue()); },
      [&] { return call(gpuprim_fill, queue(), buffer.address(), 0, 2); },
      [&] { return call(gpuprim_copy, queue(), buffer.address(), buffer.address() + 1, 1); },
      [&] { return call(gpuprim_upload, queue(), buffer.address(), &byte, 1); },
      [&] { return call(gpuprim_download, queue(), &byte, buffer.address(), 1); },
      [&] { return call(gpuprim_capture_begin, queue()); },
      [&] { return call(gpuprim_graph_launch, queue(), graph.get()); },
  };
  for (const auto& next_call : calls) {
    raise(work);
    EXPECT_THAT(next_call(), IsTheFault());
    EXPECT_THAT(buffer.read<uint8_t>(), testing::ElementsAre(1, 2)) << "the call did more than report";
    EXPECT_EQ(byte, 9);
    EXPECT_TRUE(work.works(queue()));
  }
}

TEST_P(Faults, StillUnderWayAreFoundByWaiting) {
  const Workload work(queue(), operation());
  if (!queue().on_host()) slow_fill(queue().stream(), nullptr, 0, 0, 10'000);
  ASSERT_THAT(work.run_into_fault(queue()), Succeeds());
  uint8_t byte = 0;
  EXPECT_THAT(call(gpuprim_download, queue(), &byte, work.input().address(), 1), IsTheFault());
}

TEST_P(Faults, StayPendingThroughHousekeeping) {
  const Workload work(queue(), operation());
  raise(work);
  uint64_t address = 0;
  must(gpuprim_allocate, queue(), GPUPRIM_MEMORY_DEVICE, 8, &address);
  must(gpuprim_free, queue(), address);
  queue().set_option("pdl", "auto");
  queue().plan();
  EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), IsTheFault());
}

TEST_P(Faults, ReachNoOtherQueueNorALaterOne) {
  const Workload work(queue(), operation());
  {
    const TestQueue faulted(device());
    ASSERT_THAT(work.run_into_fault(faulted), Succeeds());
    finish_unnoticed(faulted);
    EXPECT_TRUE(work.works(queue()));
  }
  EXPECT_TRUE(work.works(TestQueue(device())));
}

TEST_P(Faults, OfAGraphReachTheQueueThatLaunchedIt) {
  const Workload work(queue(), operation());
  std::optional<TestQueue> capturing(device());
  TestGraph graph = capturing->capture([&] { EXPECT_THAT(work.run_into_fault(*capturing), Succeeds()); });
  EXPECT_THAT(call(gpuprim_queue_synchronize, *capturing), Succeeds());

  // The queue that captured it may be in use meanwhile, and is not to blame.
  must(gpuprim_graph_launch, queue(), graph.get());
  finish_unnoticed(queue());
  EXPECT_THAT(call(gpuprim_queue_synchronize, *capturing), Succeeds());
  EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), IsTheFault());

  // Nor is the launching queue to blame for the other's direct calls.
  ASSERT_THAT(work.run_into_fault(*capturing), Succeeds());
  finish_unnoticed(*capturing);
  EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), Succeeds());
  EXPECT_THAT(call(gpuprim_queue_synchronize, *capturing), IsTheFault());

  capturing.reset();
  must(gpuprim_graph_launch, queue(), graph.get());
  graph.reset();
  EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), IsTheFault());
  EXPECT_TRUE(work.works(queue()));
}

TEST_P(Faults, OfAGraphAreNotTakenByAQueueThatLaunchedItEarlier) {
  const Workload work(queue(), operation());
  const TestGraph graph = queue().capture([&] { EXPECT_THAT(work.run_into_fault(queue()), Succeeds()); });
  must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_THAT(call(gpuprim_queue_synchronize, queue()), IsTheFault());

  const TestQueue later(device());
  must(gpuprim_graph_launch, later, graph.get());
  finish_unnoticed(later);
  EXPECT_TRUE(work.works(queue()));
  EXPECT_THAT(call(gpuprim_queue_synchronize, later), IsTheFault());
}

class OwnersGraph : public Faults {};
GPUPRIM_WITH_EACH_OPERATION(OwnersGraph, 0);

TEST_P(OwnersGraph, FaultsOnTheQueueThatItCapturedAndOnNoLaterOne) {
  const Workload work(queue(), operation());
  const OwnStream stream = new_stream();
  std::optional<TestQueue> borrowed(std::in_place, 0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
  const OwnGraph graph =
      capture_globally(stream.get(), [&] { EXPECT_THAT(work.run_into_fault(*borrowed), Succeeds()); });
  must(cudaGraphLaunch(graph.get(), stream.get()));
  EXPECT_THAT(call(gpuprim_queue_synchronize, *borrowed), IsTheFault());

  borrowed.emplace(0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
  must(cudaGraphLaunch(graph.get(), stream.get()));
  EXPECT_THAT(call(gpuprim_queue_synchronize, *borrowed), Succeeds());
}

const FaultSource kSource{"a test"};

Outcome reported(Fault fault, long long detail) {
  FaultSlot slot(nullptr);
  slot.word(kSource).raise(fault, detail);
  try {
    slot.report();
  } catch (const Error& error) {
    EXPECT_FALSE(slot.raised());
    return {error.status(), error.what()};
  }
  return {};
}

TEST(FaultWord, CarriesTheFaultItsSourceAndADetail) {
  EXPECT_THAT(reported(Fault::kIndexOutOfRange, 0), FailsWith(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE, "(a test)"));
  EXPECT_THAT(reported(Fault::kBadOffsets, 1LL << 40), FailsWith(GPUPRIM_FAULT_BAD_OFFSETS, "position 1099511627776"));
  EXPECT_THAT(reported(Fault::kBadLength, INT64_MIN),
              FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "-140737488355327 or beyond"));
  EXPECT_THAT(reported(Fault::kOutputTooSmall, 12), FailsWith(GPUPRIM_FAULT_OUTPUT_TOO_SMALL, "12 elements"));
  EXPECT_THAT(reported(Fault::kBarrierTimeout, 3), FailsWith(GPUPRIM_FAULT_BARRIER_TIMEOUT, "block 3"));
}

TEST(FaultWord, EachOfManyQueuesHasItsOwn) {
  std::vector<std::unique_ptr<FaultSlot>> slots(1500);
  for (auto& slot : slots) {
    slot = std::make_unique<FaultSlot>(nullptr);
    ASSERT_FALSE(slot->raised());
    slot->word(kSource).raise(Fault::kBadLength, 1);
  }
  for (const auto& slot : slots) ASSERT_TRUE(slot->raised());
}

}  // namespace
}  // namespace gpuprim::test
