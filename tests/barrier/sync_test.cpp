// Blocks meet, and see each other's writes.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "barrier/harness.hpp"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

class Sync : public GpuTest {
 protected:
  unsigned fitting(uint64_t kernel, unsigned blocks, unsigned threads) const {
    return std::min(blocks, max_blocks(queue(), launch_args(kernel, {1}, {threads})));
  }

  testing::AssertionResult passes(uint64_t kernel, Extent grid, Extent block, unsigned rounds,
                                  int32_t memory = GPUPRIM_MEMORY_DEVICE) const {
    const TestBarrier barrier(queue(), grid.volume(), 0, memory);
    Playground playground(queue(), grid.volume() * block.volume());
    EXPECT_THAT(launch(queue(), launch_args(kernel, grid, block), playground.next(barrier, rounds)), Succeeds());
    return playground.all_passed(rounds) << " at " << grid.volume() << " blocks of " << block.volume() << ", "
                                         << queue().plan();
  }

  uint64_t stale_messages(uint64_t kernel, unsigned rounds) const {
    const unsigned blocks = fitting(messages_kernel(), 264, 128);
    const TestBarrier barrier(queue(), blocks);
    Playground playground(queue(), blocks * 128);
    EXPECT_THAT(launch(queue(), launch_args(kernel, {blocks}, {128}), playground.next(barrier, rounds)), Succeeds());
    return playground.stale_messages();
  }
};

TEST_F(Sync, MessagesArriveDespiteRandomDelays) {
  const char* asked = std::getenv("GPUPRIM_TEST_BARRIER_ROUNDS");  // NOLINT(concurrency-mt-unsafe)
  const unsigned rounds = asked != nullptr ? std::stoul(asked) : scaled(50'000);
  EXPECT_TRUE(passes(messages_kernel(), {fitting(messages_kernel(), 264, 128)}, {128}, rounds));
}

TEST_F(Sync, TheSameMessagesGoStaleWithoutTheFences) {
  if (small_run()) GTEST_SKIP() << "a sanitizer's own memory traffic may hide the race";
  for (const auto& [name, kernel] : {std::pair{"both fences", messages_kernel_without_fences()},
                                     std::pair{"the acquire", messages_kernel_without_acquire()}}) {
    // Before sm_90 the release is a two-way fence, which may do the acquire's work by chance.
    if (!has_hopper() && kernel == messages_kernel_without_acquire()) continue;
    const uint64_t stale = stale_messages(kernel, 10'000);
    std::cout << stale << " stale messages without " << name << '\n';
    EXPECT_GT(stale, 0);
  }
}

TEST_F(Sync, EveryBlockReadsEveryWordWhileOneIsLate) {
  const unsigned blocks = fitting(read_all_kernel(), 300, 64);
  const TestBarrier barrier(queue(), blocks);
  const Buffer words(queue(), blocks * sizeof(unsigned));
  const Buffer mistakes(queue(), std::vector<unsigned>{0});
  const unsigned rounds = scaled(10'000);
  const ReadAll given{barrier.handle(), words.data<unsigned>(), mistakes.data<unsigned>(), rounds, 4000};
  ASSERT_THAT(launch(queue(), launch_args(read_all_kernel(), {blocks}, {64}), given), Succeeds());
  EXPECT_EQ(mistakes.read<unsigned>()[0], 0);
  EXPECT_THAT(words.read<unsigned>(), testing::Each(rounds));
}

TEST_F(Sync, AnyNumberOfBlocksMeets) {
  for (const unsigned blocks : {1, 2, 3, 31, 32, 33, 65, 132, 161, 319, 320, 321, 353, 641, 1057, 8192}) {
    if (small_run() && blocks > 353) break;
    EXPECT_TRUE(passes(exercise_kernel(), {fitting(exercise_kernel(), blocks, 32)}, {32}, scaled(700)));
  }
}

TEST_F(Sync, GridsAndBlocksMayHaveAnyShape) {
  const std::pair<Extent, Extent> shapes[] = {
      {{5, 7}, {16, 8}}, {{3, 4, 5}, {4, 5, 6}}, {{1, 1, 9}, {1, 1, 33}}, {{1, 37}, {2, 3, 5}}, {{41}, {1}},
      {{7}, {512}}};
  for (const auto& [grid, block] : shapes) EXPECT_TRUE(passes(exercise_kernel(), grid, block, scaled(400)));
  EXPECT_TRUE(passes(messages_kernel(), {9}, {8, 8, 16}, scaled(400)));
}

TEST_F(Sync, EveryPlanIsRight) {
  for (const char* groups : {"1", "8", "16"}) {
    for (const char* replicas : {"1", "2", "4"}) {
      for (const char* teams : {"false", "true"}) {
        queue().set_option("barrier.groups", groups);
        queue().set_option("barrier.replicas", replicas);
        queue().set_option("barrier.teams", teams);
        queue().set_option("barrier.delay", teams[0] == 't' ? "0" : "900");
        for (const unsigned threads : {3, 40}) EXPECT_TRUE(passes(exercise_kernel(), {67}, {threads}, scaled(100)));
      }
    }
  }
  EXPECT_EQ(queue().plan(), "counters=16x4 delay=0 teams=3 boards=4 board_delay=0");
}

TEST_F(Sync, StateMayLiveInPinnedMemory) {
  for (const char* teams : {"false", "true"}) {
    queue().set_option("barrier.teams", teams);
    EXPECT_TRUE(passes(exercise_kernel(), {37}, {64}, scaled(100), GPUPRIM_MEMORY_PINNED));
  }
}

TEST_F(Sync, SubsetsMeetIndependently) {
  constexpr unsigned kThreads = 64;
  const TestBarrier whole(queue(), 100);
  const TestBarrier parts[] = {{queue(), 34}, {queue(), 33}, {queue(), 33}};
  Playground everyone(queue(), 100 * kThreads);
  Playground playgrounds[] = {{queue(), 34 * kThreads}, {queue(), 33 * kThreads}, {queue(), 33 * kThreads}};
  // Even counts, so that a repeated exercise starts in the half of the messages that it did not end in.
  const unsigned rounds[] = {2, 2 * scaled(100), 2 * scaled(1000)};
  Subsets given{.whole = everyone.next(whole, 4)};
  for (int part = 0; part < 3; ++part) given.parts[part] = playgrounds[part].next(parts[part], rounds[part]);
  ASSERT_THAT(launch(queue(), launch_args(subsets_kernel(), {100}, {kThreads}), given), Succeeds());
  EXPECT_TRUE(everyone.all_passed(3 * 4));
  for (int part = 0; part < 3; ++part) EXPECT_TRUE(playgrounds[part].all_passed(2 * rounds[part]));
}

TEST_F(Sync, LaunchesThatEndInABarrierNeedNoResetThroughWrapAround) {
  constexpr unsigned kBlocks = 45;
  constexpr unsigned kWrapsAt = 1U << 8 * sizeof(barrier_detail::Progress::counter_round);
  const unsigned launches = scaled(10'000);
  const TestBarrier barrier(queue(), kBlocks);
  Playground playground(queue(), kBlocks * 32);
  const unsigned run_up = scaled(kWrapsAt - 101);
  ASSERT_THAT(launch(queue(), launch_args(messages_kernel(), {kBlocks}, {32}), playground.next(barrier, run_up)),
              Succeeds());

  const Buffer counts(queue(), std::vector<unsigned>(kBlocks));
  const auto args = launch_args(last_act_kernel(), {kBlocks}, {64});
  const LastAct given{barrier.handle(), counts.data<unsigned>(), 0};
  for (unsigned index = 0; index < launches; ++index) ASSERT_THAT(launch(queue(), args, given), Succeeds());
  EXPECT_THAT(counts.read<unsigned>(), testing::Each(launches));

  ASSERT_THAT(launch(queue(), launch_args(exercise_kernel(), {kBlocks}, {32}), playground.next(barrier, 50)),
              Succeeds());
  EXPECT_TRUE(playground.all_passed(run_up + 50));
}

TEST_F(Sync, GraphReplaysAndOtherBlockSizesShareOneState) {
  constexpr unsigned kBlocks = 70;
  queue().set_option("barrier.groups", "4");
  queue().set_option("barrier.replicas", "2");
  const TestBarrier barrier(queue(), kBlocks);
  Playground replayed(queue(), kBlocks * 96);
  Playground direct(queue(), kBlocks * 5);
  const TestGraph graph = queue().capture([&] {
    EXPECT_THAT(launch(queue(), launch_args(exercise_kernel(), {kBlocks}, {96}), replayed.next(barrier, 7)),
                Succeeds());
  });
  const unsigned replays = scaled(200);
  for (unsigned replay = 0; replay < replays; ++replay) {
    must(gpuprim_graph_launch, queue(), graph.get());
    ASSERT_THAT(launch(queue(), launch_args(exercise_kernel(), {kBlocks}, {5}), direct.next(barrier, 1)), Succeeds());
  }
  EXPECT_TRUE(replayed.all_passed(7 * replays));
  EXPECT_TRUE(direct.all_passed(replays));
}

}  // namespace
}  // namespace gpuprim::test
