// What the gpuprim_barrier_* calls accept and refuse.
#include "barrier/harness.hpp"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

using OnHost = HostTest;

TEST_F(OnHost, EveryCallIsRefused) {
  const auto refused = FailsWith(GPUPRIM_ERROR_UNSUPPORTED, "use a queue on a GPU");
  const gpuprim_barrier_args args{.struct_size = sizeof(args), .blocks = 4};
  const auto kernel = launch_args(1, {1}, {32});
  gpuprim_barrier* barrier = nullptr;
  int32_t blocks = -1;
  EXPECT_THAT(call(gpuprim_barrier_create, queue(), &args, &barrier), refused);
  EXPECT_THAT(call(gpuprim_barrier_reset, queue(), barrier), refused);
  EXPECT_THAT(call(gpuprim_barrier_max_blocks, queue(), &kernel, &blocks), refused);
  EXPECT_THAT(launch(queue(), kernel, 0), refused);
  EXPECT_EQ(barrier, nullptr);
  EXPECT_EQ(blocks, -1);
}

TEST_F(OnHost, ANullBarrierHasNoHandleAndIsIgnoredByDestroy) {
  uint64_t handle = 0;
  EXPECT_THAT(call(gpuprim_barrier_get_handle, nullptr, &handle), IsRefusedWith("barrier is NULL"));
  EXPECT_THAT(call(gpuprim_barrier_destroy, queue(), nullptr), Succeeds());
}

class Api : public GpuTest {
 protected:
  Outcome create(gpuprim_barrier_args args) const {
    args.struct_size = sizeof(args);
    gpuprim_barrier* barrier = nullptr;
    const Outcome outcome = call(gpuprim_barrier_create, queue(), &args, &barrier);
    EXPECT_EQ(barrier, nullptr);
    return outcome;
  }

  // The grid has `blocks_per_column` rows, and the one refused has `step` more columns.
  void expect_the_limit_to_run(gpuprim_barrier_launch_args args, unsigned blocks_per_column, unsigned step) const {
    const unsigned limit = max_blocks(queue(), args);
    const TestBarrier barrier(queue(), limit);
    Playground playground(queue(), limit * args.block[0]);
    const Exercise exercise = playground.next(barrier, 3);
    args.grid[1] = blocks_per_column;
    args.grid[0] = limit / blocks_per_column + step;
    EXPECT_THAT(launch(queue(), args, exercise), IsRefusedWith("at most " + std::to_string(limit) + " blocks"));
    args.grid[0] -= step;
    EXPECT_THAT(launch(queue(), args, exercise), Succeeds());
    EXPECT_TRUE(playground.all_passed(3));
  }
};

TEST_F(Api, OneBlockTooManyIsRefusedAndTheLimitRuns) {
  for (const unsigned threads : {32, 1024})
    expect_the_limit_to_run(launch_args(messages_kernel(), {1}, {threads}), 1, 1);
}

TEST_F(Api, LargeSharedMemoryIsAllowedAndLowersTheLimit) {
  auto args = launch_args(messages_kernel(), {1}, {32});
  const unsigned without = max_blocks(queue(), args);
  args.shared_bytes = 90 << 10;
  EXPECT_LT(max_blocks(queue(), args), without / 4);
  expect_the_limit_to_run(args, 1, 1);
}

#if GPUPRIM_HAS_SM90A
TEST_F(Api, TheLimitOfAClusteredKernelIsInWholeClusters) {
  GPUPRIM_NEED_HOPPER();
  expect_the_limit_to_run(launch_args(clustered_kernel(), {1}, {1024}), 2, 4);
}
#endif

TEST_F(Api, BadBarrierArgsAreNamed) {
  EXPECT_THAT(create({}), IsRefusedWith("args.blocks is 0"));
  EXPECT_THAT(create({.blocks = -1}), IsRefusedWith("args.blocks is -1"));
  EXPECT_THAT(create({.blocks = 8193}), IsRefusedWith("from 1 to 8192"));
  EXPECT_THAT(create({.flags = 4, .blocks = 1}), IsRefusedWith("args.flags"));
  EXPECT_THAT(create({.blocks = 1, .memory = 7}), IsRefusedWith("args.memory is 7"));
  EXPECT_THAT(call(gpuprim_barrier_reset, queue(), nullptr), IsRefusedWith("barrier is NULL"));
}

TEST_F(Api, BadLaunchArgsAreNamed) {
  const uint64_t kernel = last_act_kernel();
  const LastAct given{};
  EXPECT_THAT(launch(queue(), launch_args(0, {1}, {32}), given), IsRefusedWith("args.function is 0"));
  EXPECT_THAT(launch(queue(), launch_args(kernel, {0}, {32}), given), IsRefusedWith("args.grid[0] is 0"));
  EXPECT_THAT(launch(queue(), launch_args(kernel, {1}, {0}), given), IsRefusedWith("args.block[0] is 0"));
  EXPECT_THAT(launch(queue(), launch_args(kernel, {1}, {33, 32}), given), IsRefusedWith("args.block is 33x32x1"));
  EXPECT_THAT(launch(queue(), launch_args(kernel, {1 << 22, 1 << 21, 1 << 21}, {32}), given),
              IsRefusedWith("resident"));

  auto args = launch_args(kernel, {1}, {32});
  EXPECT_THAT(call(gpuprim_barrier_launch, queue(), &args, nullptr, 24), IsRefusedWith("parameters is NULL"));
  EXPECT_THAT(launch(queue(), args, given.barrier), IsRefusedWith("parameter_bytes is 8"));
  EXPECT_THAT(launch(queue(), args, Exercise{}), IsRefusedWith("parameter_bytes is 48"));
  args.shared_bytes = uint64_t{1} << 32;
  EXPECT_THAT(launch(queue(), args, given), IsRefusedWith("args.shared_bytes is 4294967296"));
  args.flags = 2;
  EXPECT_THAT(launch(queue(), args, given), IsRefusedWith("args.flags"));
}

TEST_F(Api, ResetMayBeCapturedButCreateAndDestroyMayNot) {
  const TestBarrier barrier(queue(), 5);
  Playground playground(queue(), 5 * 32);
  const TestGraph graph = queue().capture([&] {
    EXPECT_THAT(create({.blocks = 1}), IsRefusedWith("cannot create a barrier"));
    EXPECT_THAT(call(gpuprim_barrier_destroy, queue(), barrier.get()), IsRefusedWith("cannot destroy a barrier"));
    EXPECT_THAT(call(gpuprim_barrier_reset, queue(), barrier.get()), Succeeds());
    EXPECT_THAT(launch(queue(), launch_args(exercise_kernel(), {5, 0, 0}, {32, 0, 0}), playground.next(barrier, 9)),
                Succeeds());
  });
  for (int replay = 0; replay < 2; ++replay) must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_TRUE(playground.all_passed(18));
}

TEST_F(Api, ABarrierOutlivesItsQueue) {
  const gpuprim_barrier_args args{.struct_size = sizeof(args), .blocks = 2};
  gpuprim_barrier* barrier = nullptr;
  must(gpuprim_barrier_create, TestQueue(0), &args, &barrier);
  uint64_t handle = 0;
  must(gpuprim_barrier_get_handle, barrier, &handle);
  const Buffer counts(queue(), std::vector<unsigned>(2));
  EXPECT_THAT(launch(queue(), launch_args(last_act_kernel(), {2}, {32}), LastAct{handle, counts.data<unsigned>(), 0}),
              Succeeds());
  EXPECT_THAT(counts.read<unsigned>(), testing::Each(1));
  EXPECT_THAT(call(gpuprim_barrier_destroy, queue(), barrier), Succeeds());
}

}  // namespace
}  // namespace gpuprim::test
