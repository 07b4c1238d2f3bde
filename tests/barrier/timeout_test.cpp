// A barrier that cannot complete gives up, says so, and can be reset.
#include "barrier/harness.hpp"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t kShortMicroseconds = 2000;

class Timeout : public GpuTest {
 protected:
  Outcome finish() const { return call(gpuprim_queue_synchronize, queue()); }
};

// The first round is the one that fails, so the short timeout cannot fire anywhere else.
TEST_F(Timeout, EveryKindOfMeetingGivesUpOnAnAbsentBlock) {
  for (const char* teams : {"false", "true"}) {
    queue().set_option("barrier.teams", teams);
    for (const Meeting meeting :
         {Meeting::kSync, Meeting::kSplit, Meeting::kCountedSum, Meeting::kNarrowMax, Meeting::kWideSum}) {
      const unsigned threads = meeting == Meeting::kWideSum ? 7 : 96;
      const TestBarrier barrier(queue(), 40, kShortMicroseconds);
      Playground playground(queue(), 40 * threads);
      Exercise exercise = playground.next(barrier, 1, meeting);
      exercise.absent_block = 35;
      ASSERT_THAT(launch(queue(), launch_args(exercise_kernel(), {40}, {threads}), exercise), Succeeds());
      EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_BARRIER_TIMEOUT, "reset the barrier"));
      EXPECT_TRUE(playground.all_passed(0));
    }
  }
}

TEST_F(Timeout, ABrokenBarrierFailsUntilItIsReset) {
  const TestBarrier barrier(queue(), 20, 500'000);  // Long enough for good rounds on a GPU that others use too.
  Playground playground(queue(), 20 * 64);
  const auto args = launch_args(exercise_kernel(), {20}, {64});
  Exercise exercise = playground.next(barrier, 4, Meeting::kCountedSum);
  exercise.absent_block = 0;
  ASSERT_THAT(launch(queue(), args, exercise), Succeeds());
  EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_BARRIER_TIMEOUT, "a grid barrier"));
  EXPECT_TRUE(playground.all_passed(3));

  // The block that was absent would now complete the old round, and must not pass.
  ASSERT_THAT(launch(queue(), args, playground.next(barrier, 1, Meeting::kSync)), Succeeds());
  EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_BARRIER_TIMEOUT, "reset the barrier"));
  EXPECT_TRUE(playground.all_passed(3));

  ASSERT_THAT(call(gpuprim_barrier_reset, queue(), barrier.get()), Succeeds());
  ASSERT_THAT(launch(queue(), args, playground.next(barrier, 20)), Succeeds());
  EXPECT_TRUE(playground.all_passed(23));
}

TEST_F(Timeout, AGridThatIsNotResidentDoesNotHang) {
  const unsigned blocks = 2 * max_blocks(queue(), launch_args(messages_kernel(), {1}, {1024})) + 1;
  const TestBarrier barrier(queue(), blocks, kShortMicroseconds);
  Playground playground(queue(), blocks * 1024);
  launch_messages_plainly(queue().stream(), blocks, 1024, playground.next(barrier, 1000));
  EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_BARRIER_TIMEOUT, "timed out"));
  EXPECT_TRUE(playground.all_passed(0));
}

TEST_F(Timeout, ALongWaitIsNoFaultByDefaultOrWithTheLongestTimeout) {
  for (const uint64_t microseconds : {uint64_t{0}, UINT64_MAX / 1000 + 1}) {
    const TestBarrier barrier(queue(), 8, microseconds);
    const Buffer words(queue(), 8 * sizeof(unsigned));
    const Buffer mistakes(queue(), std::vector<unsigned>{0});
    const ReadAll given{barrier.handle(), words.data<unsigned>(), mistakes.data<unsigned>(), 1, 100'000'000};
    ASSERT_THAT(launch(queue(), launch_args(read_all_kernel(), {8}, {64}), given), Succeeds());
    EXPECT_EQ(mistakes.read<unsigned>()[0], 0);
  }
}

TEST_F(Timeout, AnotherNumberOfBlocksFailsAtOnceAndLeavesTheBarrierUsable) {
  const TestBarrier barrier(queue(), 10);
  for (const unsigned blocks : {9, 11, 10}) {
    Playground playground(queue(), blocks * 32);
    ASSERT_THAT(launch(queue(), launch_args(exercise_kernel(), {blocks}, {32}), playground.next(barrier, 5)),
                Succeeds());
    if (blocks != 10) {
      EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_BARRIER_MISMATCH, "used by " + std::to_string(blocks) + " blocks"));
    }
    EXPECT_TRUE(playground.all_passed(blocks == 10 ? 5 : 0));
  }
}

TEST_F(Timeout, ARankOutOfRangeIsAFault) {
  const TestBarrier barrier(queue(), 1);
  const Buffer count(queue(), std::vector<unsigned>{0});
  for (const unsigned rank : {1U, 4'000'000'000U}) {
    const LastAct given{barrier.handle(), count.data<unsigned>(), rank};
    ASSERT_THAT(launch(queue(), launch_args(last_act_kernel(), {1}, {32}), given), Succeeds());
    EXPECT_THAT(finish(), FailsWith(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE, std::to_string(rank)));
  }
}

}  // namespace
}  // namespace gpuprim::test
