// The library as a guest in someone's program: their threads, contexts, streams and CUDA runtime.
#include <deque>
#include <latch>
#include <thread>

#include "runtime/own_cuda.hpp"
#include "runtime/workload.hpp"
#include "support/busy_gpu.hpp"

namespace gpuprim::test {
namespace {

class Threads : public WorkloadTest {
 protected:
  void expect_no_context() const {
    if (!queue().on_host()) {
      EXPECT_EQ(current_context(), nullptr);
    }
  }
};
GPUPRIM_WITH_EACH_OPERATION(Threads, GPUPRIM_DEVICE_HOST, 0);

TEST_P(Threads, MakeUseAndDestroyAQueueInTurn) {
  const Workload work(queue(), operation());
  std::optional<TestQueue> passed_on;
  const std::function<void()> steps[] = {
      [&] { passed_on.emplace(device()); },
      [&] { EXPECT_TRUE(work.works(*passed_on)); },
      [&] { EXPECT_THAT(work.run_on(*passed_on, 0), IsRefusedWith("null address")); },
      [&] { passed_on->capture([&] { EXPECT_THAT(work.run(*passed_on), Succeeds()); }); },
      [&] { passed_on.reset(); },
  };
  for (const auto& step : steps) {
    std::thread([&] {
      EXPECT_NO_THROW(step());
      expect_no_context();
    }).join();
  }
}

TEST_P(Threads, SixtyFourShareOneQueueWithoutALock) {
  const int count = small_run() ? 8 : 64;
  std::deque<Workload> works;
  for (int index = 0; index < count; ++index) works.emplace_back(queue(), operation());
  std::latch ready(count);
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      ready.arrive_and_wait();
      for (int round = 0; round < (queue().on_host() ? 1 : 4); ++round) {
        EXPECT_TRUE(works[index].works(queue(), index + round));
      }
      expect_no_context();
    });
  }
}

// Current for as long as it lives.
class OtherContext {
 public:
  OtherContext() { GPUPRIM_MUST_DRIVER(cuCtxCreate, &context_, nullptr, 0, 0); }
  ~OtherContext() { GPUPRIM_DRIVER(cuCtxDestroy)(context_); }
  OtherContext(const OtherContext&) = delete;
  OtherContext& operator=(const OtherContext&) = delete;

  CUcontext get() const { return context_; }

 private:
  CUcontext context_ = nullptr;
};

class Guest : public WorkloadTest {};
GPUPRIM_WITH_EACH_OPERATION(Guest, 0);

TEST_P(Guest, LeavesAnotherContextCurrentAndCanWorkInIt) {
  const Workload work(queue(), operation());
  const OtherContext other;
  EXPECT_TRUE(work.works(queue()));
  EXPECT_EQ(current_context(), other.get());
  EXPECT_THAT(work.run_on(queue(), 0), IsRefusedWith("null address"));
  EXPECT_EQ(current_context(), other.get());
  EXPECT_TRUE(work.works(TestQueue(0), 1));
  EXPECT_EQ(current_context(), other.get());

  const OwnStream stream = new_stream();
  const TestQueue inside(0, GPUPRIM_QUEUE_BORROW_STREAM, stream.get());
  const Workload work_inside(inside, operation());
  std::thread([&] { EXPECT_TRUE(work_inside.works(inside)); }).join();
  EXPECT_THAT(work_inside.run_into_fault(inside), Succeeds());
  EXPECT_THAT(call(gpuprim_queue_synchronize, inside), IsTheFault());
  EXPECT_THAT(call(gpuprim_graph_launch, inside, queue().capture([] {}).get()),
              IsRefusedWith("another device or context"));
}

TEST_P(Guest, NeitherReportsNorClearsTheHostsPendingError) {
  GPUPRIM_PROVOKES_CUDA_ERRORS();
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, size_t{1} << 58), cudaErrorMemoryAllocation);
  {
    const TestQueue fresh(0);
    EXPECT_TRUE(Workload(fresh, operation()).works(fresh));
  }
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);

  uint64_t address = 0;
  gpuprim_error error{};
  gpuprim_allocate(queue(), GPUPRIM_MEMORY_DEVICE, uint64_t{1} << 58, &address, &error);
  EXPECT_EQ(error.cuda_error, cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess) << "the library's failure reached the host's runtime";
}

TEST_P(Guest, FollowsEarlierWorkOnABorrowedStream) {
  const Workload work(queue(), operation());
  const OwnStream non_blocking = new_stream();
  for (cudaStream_t stream : {non_blocking.get(), cudaStream_t{}, cudaStreamLegacy}) {
    {
      const TestQueue borrowed(0, GPUPRIM_QUEUE_BORROW_STREAM, stream);
      EXPECT_EQ(borrowed.stream(), stream);
      ASSERT_TRUE(work.works(borrowed, 0));  // Loading a kernel waits for the GPU, which would hide a wrong order.
      slow_fill(stream, work.input().data<void>(), Workload::byte_for(1), work.input().bytes(), 20'000);
      EXPECT_THAT(work.run(borrowed), Succeeds());
      must(cudaStreamSynchronize(stream));
      EXPECT_TRUE(work.holds_result(queue(), 1));
    }
    EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess) << "the stream went with the queue";
  }
}

TEST_P(Guest, DoesNotWaitForTheGpuOnceWarm) {
  if (small_run()) GTEST_SKIP() << "compute-sanitizer waits for each kernel";
  const Workload work(queue(), operation());
  ASSERT_TRUE(work.works(queue()));
  auto* stream = static_cast<cudaStream_t>(queue().stream());
  std::latch calls_returned(1);
  must(cudaLaunchHostFunc(stream, [](void* latch) { static_cast<std::latch*>(latch)->wait(); }, &calls_returned));
  for (int i = 0; i < 5; ++i) EXPECT_THAT(work.run(queue()), Succeeds());  // One that waited would hang here.
  calls_returned.count_down();
  EXPECT_TRUE(work.holds_result(queue(), 0));
}

using DefaultStream = GpuTest;

TEST_F(DefaultStream, CannotBeCaptured) {
  EXPECT_THAT(call(gpuprim_capture_begin, TestQueue(0, GPUPRIM_QUEUE_BORROW_STREAM)), IsRefusedWith("default stream"));
}

using DeviceInfo = GpuTest;

TEST_F(DeviceInfo, AgreesWithCuda) {
  cudaDeviceProp theirs{};
  must(cudaGetDeviceProperties(&theirs, 0));
  int driver_version = 0;
  must(cudaDriverGetVersion(&driver_version));
  auto ours = sized<gpuprim_device_info>();
  must(gpuprim_device_get_info, 0, &ours);
  EXPECT_STREQ(ours.name, theirs.name);
  EXPECT_EQ(ours.compute_capability, theirs.major * 10 + theirs.minor);
  EXPECT_EQ(ours.multiprocessors, theirs.multiProcessorCount);
  EXPECT_EQ(static_cast<size_t>(ours.shared_bytes_per_block), theirs.sharedMemPerBlockOptin);
  EXPECT_EQ(ours.memory_bytes, theirs.totalGlobalMem);
  EXPECT_EQ(ours.l2_bytes, static_cast<uint64_t>(theirs.l2CacheSize));
  EXPECT_EQ(ours.driver_version, driver_version);
}

}  // namespace
}  // namespace gpuprim::test
