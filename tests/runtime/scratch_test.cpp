// What GpuQueue promises operations about their scratch memory. Uses core directly, since the ABI hides all of it.
#include <array>
#include <chrono>

#include "runtime/error.hpp"
#include "runtime/gpu_queue.hpp"
#include "runtime/own_cuda.hpp"
#include "support/memory_use.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;
using Tickets = std::array<uint8_t, 1000>;
using Tags = std::array<uint8_t, 24>;

class ScratchMemory : public testing::Test {
 protected:
  void SetUp() override {
    GPUPRIM_NEED_GPU();
    queue_ = GpuQueue::create(0, std::nullopt, true);
    call_.emplace(*queue_);
  }
  void TearDown() override {
    if (queue_ != nullptr) queue_->close();
  }

  template <class State>
  State read(const State* words) {
    State copy{};
    must(cudaMemcpyAsync(&copy, words, sizeof(copy), cudaMemcpyDefault, queue_->stream()));
    queue_->synchronize();
    return copy;
  }

  void dirty(void* memory, size_t bytes) { must(cudaMemsetAsync(memory, 7, bytes, queue_->stream())); }

  std::unique_ptr<GpuQueue> queue_;
  std::optional<Queue::Call> call_;
};

TEST_F(ScratchMemory, ControlWordsAreZeroedOnceAndKept) {
  // The block that this outgrows goes back to the pool dirty.
  dirty(queue_->bulk_scratch(1), 64 << 10);
  queue_->bulk_scratch(1 << 20);

  auto* tickets = queue_->control_words<Tickets>();
  EXPECT_THAT(read(tickets), Each(0));
  dirty(tickets, sizeof(Tickets));
  EXPECT_THAT(read(queue_->control_words<Tags>()), Each(0));
  EXPECT_EQ(queue_->control_words<Tickets>(), tickets);
  EXPECT_THAT(read(tickets), Each(7));
}

TEST_F(ScratchMemory, BulkIsReusedAndOnlyTheLargestIsHeld) {
  const int64_t before = pool_bytes_in_use();
  for (size_t bytes = 1000; bytes < 16 << 20; bytes *= 3) {
    void* block = queue_->bulk_scratch(bytes);
    EXPECT_EQ(reinterpret_cast<uint64_t>(block) % 256, 0U);
    dirty(block, bytes);
    EXPECT_EQ(queue_->bulk_scratch(bytes / 2), block);
  }
  queue_->synchronize();
  EXPECT_LE(pool_bytes_in_use(), before + (8 << 20));
}

TEST_F(ScratchMemory, RunningOutLeavesItUsable) {
  GPUPRIM_PROVOKES_CUDA_ERRORS();
  queue_->bulk_scratch(1);
  EXPECT_THAT([&] { queue_->bulk_scratch(size_t{1} << 46); },
              testing::Throws<Error>(testing::Property(&Error::status, GPUPRIM_ERROR_OUT_OF_MEMORY)));
  auto* block = static_cast<Tickets*>(queue_->bulk_scratch(sizeof(Tickets)));
  dirty(block, sizeof(Tickets));
  EXPECT_THAT(read(block), Each(7));
}

TEST_F(ScratchMemory, EachCaptureGetsItsOwnWithoutANode) {
  std::set<void*> blocks{queue_->control_words<Tickets>(), queue_->bulk_scratch(1)};
  dirty(queue_->control_words<Tickets>(), sizeof(Tickets));
  std::vector<OwnGraph> graphs;
  for (int capture = 0; capture < 2; ++capture) {
    Tickets* tickets = nullptr;
    graphs.push_back(capture_globally(queue_->stream(), [&] {
      tickets = queue_->control_words<Tickets>();
      blocks.insert({tickets, queue_->bulk_scratch(1), queue_->bulk_scratch(1 << 20)});
      EXPECT_EQ(queue_->control_words<Tickets>(), tickets);

      cudaStreamCaptureStatus status{};
      cudaGraph_t graph = nullptr;
      size_t nodes = 1;
      must(cudaStreamGetCaptureInfo(queue_->stream(), &status, nullptr, &graph));
      must(cudaGraphGetNodes(graph, nullptr, &nodes));
      EXPECT_EQ(nodes, 0U);
    }));
    EXPECT_THAT(read(tickets), Each(0));
  }
  EXPECT_EQ(blocks.size(), 8U);
}

TEST_F(ScratchMemory, OfAGraphIsFreedByACallAfterTheGraphIsGone) {
  constexpr int64_t kBytes = 64 << 20;
  const int64_t before = pool_bytes_in_use();
  OwnGraph graph = capture_globally(queue_->stream(), [&] { dirty(queue_->bulk_scratch(kBytes), kBytes); });
  must(cudaGraphLaunch(graph.get(), queue_->stream()));
  const auto held_after_a_call = [&] {
    call_.emplace(*queue_);
    must(cudaDeviceSynchronize());
    return pool_bytes_in_use() >= before + kBytes / 2;
  };
  EXPECT_TRUE(held_after_a_call());
  graph.reset();
  // The driver lets go of it on a thread of its own.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (held_after_a_call()) ASSERT_LT(std::chrono::steady_clock::now(), deadline);
}

}  // namespace
}  // namespace gpuprim::test
