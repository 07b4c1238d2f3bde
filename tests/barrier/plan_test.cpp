#include "barrier/plan.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "runtime/error.hpp"

namespace gpuprim::barrier {
namespace {

using namespace barrier_detail;

void expect_sound(unsigned blocks, const Plan& plan) {
  ASSERT_LT(plan.counters.bits, 1U << CounterPlan::kUsedBits);
  ASSERT_LE(plan.counters.groups(), std::min(blocks, kMaxGroups));
  for (const unsigned replicas : {plan.counters.replicas(), plan.board.replicas}) {
    ASSERT_TRUE(std::has_single_bit(replicas));
    ASSERT_LE(replicas, std::min(blocks, kMaxReplicas));
  }
  ASSERT_LE(plan.board.teams != 0 ? plan.board.teams : blocks, kMaxBoardBlocks);
  const size_t last_board = plan.board.teams != 0 ? kMaxReplicas + (blocks - 1) / kMaxBoardBlocks : kMaxReplicas - 1;
  ASSERT_GE(plan.state_bytes, offsetof(State, boards) + (last_board + 1) * sizeof(State::boards[0]));
  ASSERT_LE(plan.state_bytes, sizeof(State));
}

TEST(BarrierPlan, FitsTheStateForEveryNumberOfBlocks) {
  const Choices most{.groups = kMaxGroups, .replicas = kMaxReplicas, .teams = true};
  for (unsigned blocks = 1; blocks <= kMaxBlocks; ++blocks) {
    ASSERT_NO_FATAL_FAILURE(expect_sound(blocks, make_plan(blocks))) << blocks;
    ASSERT_NO_FATAL_FAILURE(expect_sound(blocks, make_plan(blocks, {}, /*pinned=*/true))) << blocks;
    ASSERT_NO_FATAL_FAILURE(expect_sound(blocks, make_plan(blocks, most))) << blocks;
  }
}

TEST(BarrierState, KeepsTheLayoutThatKernelsAreCompiledAgainst) {
  EXPECT_EQ(sizeof(Settings), 40);
  EXPECT_EQ(offsetof(State, progress), 48);
  EXPECT_EQ(offsetof(State, counters), 131'200);
  EXPECT_EQ(offsetof(State, boards), 204'928);
  EXPECT_EQ(sizeof(Slots), 7680);
  EXPECT_EQ(CounterPlan::of(3, 2, 1).bits, 0x1a001);
}

TEST(BarrierPlan, SpreadsOnlyLargeGrids) {
  EXPECT_EQ(make_plan(16).counters.groups(), 1);
  EXPECT_EQ(make_plan(132).board.teams, 0);
  EXPECT_GT(make_plan(2000).counters.groups(), 1);
  EXPECT_GT(make_plan(2000).counters.replicas(), 1);
  EXPECT_EQ(make_plan(2000).board.teams, 63);
}

TEST(BarrierPlan, RefusesOneBoardForMoreBlocksThanItHolds) {
  EXPECT_EQ(make_plan(kMaxBoardBlocks, {.teams = false}).board.teams, 0);
  EXPECT_THROW(make_plan(kMaxBoardBlocks + 1, {.teams = false}), Error);
}

}  // namespace
}  // namespace gpuprim::barrier
