// The device header, with a state that notices any merge out of order, missing or repeated.
#include "reduce/ladder_kernels.hpp"
#include "support/fixtures.hpp"

namespace gpuprim::test::reduction {
namespace {

const std::vector<dim3> kBlocks{{1, 1, 1},  {32, 1, 1}, {1024, 1, 1}, {96, 3, 2},   {4, 8, 2},
                                {33, 5, 3}, {2, 3, 1},  {64, 2, 1},   {1000, 1, 1}, {1, 128, 2}};

class Ladder : public GpuTest {
 protected:
  void check(LadderCall call) {
    const int threads = static_cast<int>(call.block.x * call.block.y * call.block.z);
    const int size = static_cast<int>(std::array{call.block.x, call.block.y, call.block.z}.at(call.axis));
    if (call.rung == Rung::kGrid && size == 1) return;
    const int teams = threads / size;
    const Buffer results(queue(), sizeof(Interval) * threads * call.blocks);
    const std::vector<unsigned long long> clear(size_t{3} * teams * call.blocks);
    const Buffer slots(queue(), clear);
    call.results = results.data<Interval>();
    call.slots = slots.data<unsigned long long>();
    climb_ladder(call, queue().stream());

    const std::vector<Interval> got = results.read<Interval>();
    const int group = call.rung == Rung::kLanes ? call.lanes : size * call.blocks;
    for (int at = 0; at < std::ssize(got); ++at) {
      const int rank = at / threads * size + at % size;
      if (!call.broadcast && rank % group != 0) continue;
      const int begin = 100000 * (at % threads / size) + rank / group * group;
      ASSERT_TRUE(got[at] == (Interval{begin, begin + group, group - 1}))
          << "thread " << at << " of " << call.blocks << " blocks of " << call.block.x << "x" << call.block.y << "x"
          << call.block.z << " along " << call.axis;
    }
    EXPECT_TRUE(slots.read<unsigned long long>() == clear);
  }

  void check_every_block(LadderCall call) {
    for (const dim3& block : kBlocks) {
      // racecheck takes very long over clusters of many threads.
      if (small_run() && call.rung == Rung::kCluster && block.x * block.y * block.z > 128) continue;
      call.block = block;
      for (call.axis = 0; call.axis < 3; ++call.axis) check(call);
    }
  }
};

TEST_F(Ladder, LaneGroups) {
  for (int lanes = 1; lanes <= 32; lanes *= 2) {
    for (const bool broadcast : {false, true})
      check({.rung = Rung::kLanes, .block = {64}, .lanes = lanes, .broadcast = broadcast});
  }
}

TEST_F(Ladder, BlocksOfAnyShapeAlongAnyAxis) {
  for (const bool broadcast : {false, true}) check_every_block({.rung = Rung::kBlock, .broadcast = broadcast});
}

TEST_F(Ladder, Clusters) {
  GPUPRIM_NEED_HOPPER();
  check_every_block({.rung = Rung::kCluster, .blocks = 3});
  check_every_block({.rung = Rung::kCluster, .blocks = small_run() ? 2 : 8, .broadcast = true});
}

TEST_F(Ladder, AMergeMayCrossAWarpItself) {
  check_every_block({.rung = Rung::kBlock, .broadcast = true, .whole_warps = true});
  check_every_block({.rung = Rung::kGrid, .blocks = small_run() ? 5 : 67, .whole_warps = true});
  if (has_hopper()) check_every_block({.rung = Rung::kCluster, .blocks = 3, .whole_warps = true});
}

TEST_F(Ladder, Grids) {
  for (const int blocks : {2, small_run() ? 5 : 67}) check_every_block({.rung = Rung::kGrid, .blocks = blocks});
}

}  // namespace
}  // namespace gpuprim::test::reduction
