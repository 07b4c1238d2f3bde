// Calls on a GPU whose memory is all taken.
#include <deque>

#include "abuse/job.hpp"

namespace gpuprim::test {
namespace {

using testing::AnyOf;

class AllFreeMemory {
 public:
  explicit AllFreeMemory(gpuprim_queue* queue) : queue_(queue) {
    for (uint64_t bytes = uint64_t{1} << 36; bytes >= 1 << 16; bytes /= 2) {
      uint64_t address = 0;
      Outcome outcome{};
      while ((outcome = call(gpuprim_allocate, queue, GPUPRIM_MEMORY_DEVICE, bytes, &address)).status == GPUPRIM_OK) {
        blocks_.push_back(address);
      }
      EXPECT_THAT(outcome, FailsWith(GPUPRIM_ERROR_OUT_OF_MEMORY, std::to_string(bytes) + " bytes"));
    }
  }
  ~AllFreeMemory() {
    for (const uint64_t address : blocks_) EXPECT_THAT(call(gpuprim_free, queue_, address), Succeeds());
  }
  AllFreeMemory(const AllFreeMemory&) = delete;
  AllFreeMemory& operator=(const AllFreeMemory&) = delete;

 private:
  gpuprim_queue* queue_;
  std::vector<uint64_t> blocks_;
};

using FullGpu = GpuTest;

TEST_F(FullGpu, RefusesCallsThatNeedMemoryAndTheQueueCarriesOn) {
  if (setting("GPUPRIM_TEST_FILL_GPU", 0) == 0)
    GTEST_SKIP() << "takes all of the GPU's memory; set GPUPRIM_TEST_FILL_GPU=1";
  Dice dice(0);
  std::deque<Job> jobs;
  for (const Operation& operation : operations()) {
    for (int i = 0; i < 16; ++i) jobs.emplace_back(queue(), Call::draw(operation, dice, 1 << 18));
  }
  const auto out_of_memory = FailsWith(GPUPRIM_ERROR_OUT_OF_MEMORY, "out of memory");
  const TestQueue capturing(0);
  {
    const AllFreeMemory taken(queue());
    int refused = 0;
    for (const Job& job : jobs) {
      const Outcome outcome = job.run(queue());
      ASSERT_THAT(outcome, AnyOf(Succeeds(), out_of_memory)) << job.description();
      if (outcome.status == GPUPRIM_OK) {
        EXPECT_TRUE(job.holds_answer(queue()));
      } else {
        EXPECT_TRUE(job.untouched(queue())) << outcome << "\n" << job.description();
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);

    must(gpuprim_capture_begin, capturing);
    for (const Job& job : jobs) EXPECT_THAT(job.run(capturing), AnyOf(Succeeds(), out_of_memory)) << job.description();
    gpuprim_graph* graph = nullptr;
    EXPECT_THAT(call(gpuprim_capture_end, capturing, &graph), AnyOf(Succeeds(), out_of_memory));
    gpuprim_graph_destroy(graph);
  }
  for (const TestQueue* survivor : {&queue(), &capturing}) {
    for (const Job& job : jobs) {
      job.reset(*survivor);
      EXPECT_THAT(job.run(*survivor), Succeeds());
      EXPECT_TRUE(job.holds_answer(*survivor));
    }
  }
}

}  // namespace
}  // namespace gpuprim::test
