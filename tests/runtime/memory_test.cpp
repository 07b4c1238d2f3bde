// Allocation, copies and events.
#include <chrono>
#include <numeric>
#include <thread>

#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using TestEvent = std::unique_ptr<gpuprim_event, decltype(&gpuprim_event_destroy)>;

TestEvent new_event(gpuprim_queue* queue) {
  gpuprim_event* event = nullptr;
  must(gpuprim_event_create, queue, &event);
  return {event, gpuprim_event_destroy};
}

uint64_t allocate(gpuprim_queue* queue, uint64_t bytes, int32_t kind = GPUPRIM_MEMORY_DEVICE) {
  uint64_t address = 1;
  must(gpuprim_allocate, queue, kind, bytes, &address);
  return address;
}

class Memory : public BackEndTest {};
GPUPRIM_ON_BOTH_BACK_ENDS(Memory);

TEST_P(Memory, IsAlignedAndFreedExactlyOnce) {
  for (const int32_t kind : {GPUPRIM_MEMORY_DEVICE, GPUPRIM_MEMORY_PINNED}) {
    for (const uint64_t bytes : {1, 257, 3 << 20}) {
      const uint64_t address = allocate(queue(), bytes, kind);
      EXPECT_EQ(address % 256, 0U);
      EXPECT_THAT(call(gpuprim_fill, queue(), address, 1, bytes), Succeeds());
      EXPECT_THAT(call(gpuprim_free, queue(), address + 1), IsRefusedWith("did not come from gpuprim_allocate"));
      EXPECT_THAT(call(gpuprim_free, queue(), address), Succeeds());
      EXPECT_THAT(call(gpuprim_free, queue(), address), IsRefusedWith("already freed"));
    }
  }
  uint64_t address = 0;
  EXPECT_THAT(call(gpuprim_allocate, queue(), 2, 8, &address), IsRefusedWith("kind is 2"));
}

TEST_P(Memory, ZeroBytesNeedNoAddress) {
  EXPECT_EQ(allocate(queue(), 0), 0U);
  EXPECT_THAT(call(gpuprim_free, queue(), 0), Succeeds());
  EXPECT_THAT(call(gpuprim_copy, queue(), 0, 0, 0), Succeeds());
  EXPECT_THAT(call(gpuprim_fill, queue(), 0, 1, 0), Succeeds());
  EXPECT_THAT(call(gpuprim_upload, queue(), 0, nullptr, 0), Succeeds());
  EXPECT_THAT(call(gpuprim_download, queue(), nullptr, 0, 0), Succeeds());
}

TEST_P(Memory, OutlivesItsQueue) {
  const uint64_t address = allocate(TestQueue(GetParam()), 1);
  must(gpuprim_fill, TestQueue(GetParam()), address, 42, 1);
  uint8_t value = 0;
  must(gpuprim_download, queue(), &value, address, 1);
  EXPECT_EQ(value, 42);
  EXPECT_THAT(call(gpuprim_free, queue(), address), Succeeds());
}

TEST_P(Memory, CopiesBetweenAllKindsAtOddAddresses) {
  std::vector<uint8_t> bytes(100'003);
  std::iota(bytes.begin(), bytes.end(), 0);
  for (const int32_t from : {GPUPRIM_MEMORY_DEVICE, GPUPRIM_MEMORY_PINNED}) {
    for (const int32_t to : {GPUPRIM_MEMORY_DEVICE, GPUPRIM_MEMORY_PINNED}) {
      const Buffer source(queue(), bytes, 1, from);
      const Buffer destination(queue(), bytes.size(), 3, to);
      must(gpuprim_copy, queue(), destination.address(), source.address(), bytes.size());
      EXPECT_EQ(destination.read<uint8_t>(), bytes);
    }
  }
}

TEST_P(Memory, CopiesMayTouchButNotOverlap) {
  const Buffer buffer(queue(), std::vector<uint8_t>{1, 2, 3, 4});
  const uint64_t start = buffer.address();
  EXPECT_THAT(call(gpuprim_copy, queue(), start + 1, start, 2), IsRefusedWith("overlap"));
  EXPECT_THAT(call(gpuprim_copy, queue(), start, start + 1, 2), IsRefusedWith("overlap"));
  EXPECT_THAT(call(gpuprim_copy, queue(), start + 2, start, 2), Succeeds());
  EXPECT_THAT(buffer.read<uint8_t>(), ElementsAre(1, 2, 1, 2));
}

TEST_P(Memory, PinnedIsTheHostsOwnAfterSynchronising) {
  const Buffer pinned(queue(), 2, 0, GPUPRIM_MEMORY_PINNED);
  pinned.fill(9);
  queue().synchronize();
  EXPECT_EQ(pinned.data<uint8_t>()[1], 9);
}

TEST_P(Memory, RunningOutLeavesTheQueueUsable) {
  GPUPRIM_PROVOKES_CUDA_ERRORS();
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;
  must(gpuprim_memory_info, queue(), &free_bytes, &total_bytes);
  EXPECT_GT(free_bytes, 0U);
  EXPECT_LE(free_bytes, total_bytes);

  for (const int32_t kind : {GPUPRIM_MEMORY_DEVICE, GPUPRIM_MEMORY_PINNED}) {
    for (const uint64_t bytes : {uint64_t{1} << 58, UINT64_MAX}) {
      uint64_t address = 1;
      EXPECT_THAT(call(gpuprim_allocate, queue(), kind, bytes, &address),
                  FailsWith(GPUPRIM_ERROR_OUT_OF_MEMORY, std::to_string(bytes) + " bytes"));
      EXPECT_EQ(address, 1U);
    }
  }
  EXPECT_TRUE(Workload(queue()).works(queue()));
}

class Events : public BackEndTest {};
GPUPRIM_ON_BOTH_BACK_ENDS(Events);

TEST_P(Events, MeasureMicrosecondsAndOutliveTheirQueue) {
  const TestEvent start = new_event(TestQueue(GetParam()));
  const TestEvent end = new_event(queue());
  const auto began = std::chrono::steady_clock::now();
  must(gpuprim_event_record, queue(), start.get());
  must(gpuprim_event_synchronize, start.get());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  must(gpuprim_event_record, queue(), end.get());
  double microseconds = 0;
  ASSERT_THAT(call(gpuprim_event_elapsed, start.get(), end.get(), &microseconds), Succeeds());
  const std::chrono::duration<double, std::micro> around = std::chrono::steady_clock::now() - began;
  EXPECT_GT(microseconds, 19'000);
  EXPECT_LT(microseconds, around.count() + 1000);
}

TEST_P(Events, MustBeRecordedFirstAndNotInACapture) {
  const TestEvent event = new_event(queue());
  double microseconds = 0;
  EXPECT_THAT(call(gpuprim_event_synchronize, event.get()), IsRefusedWith("not been recorded"));
  EXPECT_THAT(call(gpuprim_queue_wait_event, queue(), event.get()), IsRefusedWith("not been recorded"));
  EXPECT_THAT(call(gpuprim_event_elapsed, event.get(), event.get(), &microseconds), IsRefusedWith("start has not"));
  queue().capture([&] { EXPECT_THAT(call(gpuprim_event_record, queue(), event.get()), IsRefusedWith("captured")); });
}

using TwoQueues = GpuTest;

TEST_F(TwoQueues, AreOrderedByAnEvent) {
  const TestQueue second(0);
  const Buffer buffer(queue(), 4096);
  const TestEvent filled = new_event(queue());
  slow_fill(queue().stream(), buffer.data<void>(), 5, buffer.bytes(), 20'000);
  must(gpuprim_event_record, queue(), filled.get());
  must(gpuprim_queue_wait_event, second, filled.get());
  std::vector<uint8_t> seen(buffer.bytes());
  must(gpuprim_download, second, seen.data(), buffer.address(), seen.size());
  EXPECT_THAT(seen, Each(5));
}

TEST_F(TwoQueues, OfDifferentBackEndsShareNothing) {
  const TestQueue host(GPUPRIM_DEVICE_HOST);
  const uint64_t address = allocate(queue(), 8);
  EXPECT_THAT(call(gpuprim_free, host, address), IsRefusedWith("another device"));
  EXPECT_THAT(call(gpuprim_free, queue(), address), Succeeds());

  const TestEvent on_gpu = new_event(queue());
  const TestEvent on_host = new_event(host);
  EXPECT_THAT(call(gpuprim_event_record, host, on_gpu.get()), IsRefusedWith("another device"));
  must(gpuprim_event_record, queue(), on_gpu.get());
  must(gpuprim_event_record, host, on_host.get());
  EXPECT_THAT(call(gpuprim_queue_wait_event, queue(), on_host.get()), IsRefusedWith("another device"));
  double microseconds = 0;
  EXPECT_THAT(call(gpuprim_event_elapsed, on_host.get(), on_gpu.get(), &microseconds), IsRefusedWith("different"));
  EXPECT_THAT(call(gpuprim_graph_launch, queue(), host.capture([] {}).get()), IsRefusedWith("another device"));
}

}  // namespace
}  // namespace gpuprim::test
