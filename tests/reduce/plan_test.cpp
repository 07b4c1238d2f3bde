// The planners' rules, without a GPU.
#include "reduce/plan.hpp"

#include <bit>

#include "reduce/random_calls.hpp"

namespace gpuprim::reduce {
namespace {

using test::reduction::Arrangement;
using test::reduction::RandomCalls;
using test::reduction::Sizes;

const DeviceProperties kH100;
const DeviceProperties kSmallCard{.multiprocessors = 28, .shared_bytes_per_block = 99 << 10, .hopper = false};

// Row-major, with an output like the input for softmax's sake.
DenseProblem problem_of(const Sizes& shape, uint32_t reduced, Dtype dtype = Dtype::kF32, Operator op = Operator::kSum) {
  DenseProblem problem{.recipe = {.op = op, .dtype = dtype, .first = {nullptr, dtype}},
                       .rank = static_cast<int>(shape.size()),
                       .reduced = reduced};
  int64_t stride = 1;
  for (int axis = problem.rank - 1; axis >= 0; --axis) {
    problem.axes.at(axis) = {shape[axis], {stride, stride}};
    stride *= shape[axis];
  }
  return problem;
}

DensePlan dense(const DenseProblem& problem, const Tuning& tuning = {}, const DeviceProperties& device = kH100) {
  return plan_dense(problem.recipe, arrange(problem), device, tuning);
}

SoftmaxPlan softmax(const Sizes& shape, uint32_t axes, const Tuning& tuning = {},
                    const DeviceProperties& device = kH100, Dtype dtype = Dtype::kF32) {
  const DenseProblem problem = problem_of(shape, axes, dtype, Operator::kRescaled);
  return plan_softmax(problem.recipe, arrange(problem), device, tuning);
}

void expect_launchable(const Ladder& ladder, int64_t outputs, int most_threads, const DeviceProperties& device) {
  EXPECT_GE(std::min({ladder.team, ladder.teams, ladder.parts}), 1);
  EXPECT_LE(ladder.team * ladder.teams, most_threads);
  EXPECT_LE(ladder.shared_bytes, device.shared_bytes_per_block);
  EXPECT_GE(ladder.blocks / ladder.parts * ladder.outputs_per_block, outputs);
  EXPECT_TRUE(!ladder.cluster || (device.hopper && ladder.parts <= kLargestCluster));
  const bool shuffles = std::has_single_bit<unsigned>(ladder.team) || ladder.team % kWarp == 0;
  EXPECT_TRUE(!ladder.along_x || (shuffles && ladder.team * ladder.teams % kWarp == 0));
}

TEST(ReductionLayout, MergesAxesThatContinueEachOther) {
  const FullLayout images = arrange(problem_of({8, 3, 20, 30}, 0b1101));
  EXPECT_EQ(images.bounds.outputs, 3);
  EXPECT_EQ(images.bounds.runs, 8);
  EXPECT_EQ(images.bounds.run_length, 600);
  EXPECT_TRUE(arrange(problem_of({8, 1, 3, 20, 30}, 0b11000)).packed(kInput));
  EXPECT_EQ(arrange(problem_of({500, 7, 3}, 0b101)).bounds.run_length, 500);
}

TEST(ReductionPlan, KernelFollowsTheStrides) {
  EXPECT_EQ(dense(problem_of({1 << 20}, 1, Dtype::kU8)).kernel, Kernel::kBlockRows);
  EXPECT_EQ(dense(problem_of({1 << 20}, 1, Dtype::kF64)).kernel, Kernel::kRows);
  EXPECT_EQ(dense(problem_of({3, 1 << 20}, 1)).kernel, Kernel::kShortColumns);
  EXPECT_EQ(dense(problem_of({1 << 20, 3}, 2)).kernel, Kernel::kShortRows);
  EXPECT_EQ(dense(problem_of({64, 32, 1000}, 0b101)).kernel, Kernel::kRuns);
  EXPECT_EQ(dense(problem_of({4096, 4096}, 1)).kernel, Kernel::kColumns);
  EXPECT_EQ(dense(problem_of({4096, 4096}, 1, Dtype::kI32, Operator::kVariance)).kernel, Kernel::kColumns);
  EXPECT_TRUE(dense(problem_of({4096, 4096}, 1)).vector_loads);
  EXPECT_FALSE(dense(problem_of({4096, 4097}, 1)).vector_loads);
  EXPECT_EQ(dense(problem_of({4096, 4096}, 1, Dtype::kF64)).kernel, Kernel::kStrided);
}

TEST(ReductionPlan, LevelRisesWithTheRowLength) {
  Level previous = Level::kThread;
  for (int bits = 0; bits <= 26; ++bits) {
    const Level level = dense(problem_of({1 << (26 - bits), 1 << bits}, 2)).ladder.level();
    EXPECT_GE(level, previous) << bits;
    previous = level;
  }
  EXPECT_EQ(previous, Level::kGrid);
  EXPECT_EQ(dense(problem_of({1 << 24, 3}, 2)).ladder.level(), Level::kThread);
}

TEST(ReductionPlan, AFewBlocksFormAClusterWhereThereAreClusters) {
  EXPECT_EQ(dense(problem_of({50000}, 1)).ladder.level(), Level::kCluster);
  EXPECT_EQ(dense(problem_of({50000}, 1), {}, kSmallCard).ladder.level(), Level::kGrid);
}

TEST(ReductionPlan, RefusesWhatCannotBeForced) {
  EXPECT_THROW(dense(problem_of({64, 64}, 1), {.kernel = Kernel::kRows}), Error);
  EXPECT_THROW(dense(problem_of({64, 64}, 1), {.level = Level::kCluster}, kSmallCard), Error);
  EXPECT_THROW(softmax({2, 1 << 20}, 2, {.level = Level::kBlock}), Error);
}

TEST(SoftmaxPlan, KernelFollowsTheShape) {
  EXPECT_EQ(softmax({4096, 4096}, 2).kernel, SoftmaxKernel::kRows);
  EXPECT_EQ(softmax({4, 65536}, 2).kernel, SoftmaxKernel::kRegisters);
  EXPECT_EQ(softmax({4096, 4096}, 1).kernel, SoftmaxKernel::kColumns);
  EXPECT_EQ(softmax({3, 4096}, 1).kernel, SoftmaxKernel::kShortColumns);
  EXPECT_EQ(softmax({4096, 4097}, 1).kernel, SoftmaxKernel::kStrided);
  EXPECT_THROW(softmax({4, 65536}, 2, {.softmax_kernel = SoftmaxKernel::kRegisters, .level = Level::kGrid}), Error);
}

TEST(SoftmaxPlan, ReadsRowsOnceWhileTheyFit) {
  EXPECT_TRUE(softmax({1 << 20, 32}, 2).packed);
  EXPECT_EQ(softmax({4096, 4096}, 2).level(), Level::kBlock);
  EXPECT_EQ(softmax({4096, 50257}, 2).level(), Level::kCluster);
  EXPECT_EQ(softmax({4096, 20000}, 2, {}, kSmallCard).level(), Level::kBlock);
  EXPECT_EQ(softmax({4096, 50257}, 2, {}, kSmallCard).level(), Level::kGrid);
  EXPECT_FALSE(softmax({4096, 4096}, 1).two_passes);
  EXPECT_GT(softmax({2, 1 << 24}, 2).ladder.blocks, kH100.multiprocessors);
}

TEST(ReductionPlan, EveryPlanCanBeLaunched) {
  std::mt19937 engine(1);
  for (int turn = 0; turn < 20000 && !HasFailure(); ++turn) {
    Sizes shape(1 + engine() % 3);
    for (int64_t& size : shape) size = static_cast<int64_t>(engine() % (2U << engine() % (30 / shape.size())));
    const DeviceProperties& device = turn % 3 == 0 ? kSmallCard : kH100;
    Tuning tuning;
    if (turn % 4 == 0) tuning.level = static_cast<Level>(engine() % 6);
    if (turn % 5 == 0) tuning.threads = kWarp << engine() % 5;
    if (turn % 7 == 0) tuning.team = 1 << engine() % 10;
    if (turn % 11 == 0) tuning.parts = static_cast<int>(1 + engine() % 100);
    if (turn % 13 == 0) tuning.tile_bytes = static_cast<int>(1 + engine() % 64) << 10;
    SCOPED_TRACE(testing::Message() << turn << " " << testing::PrintToString(shape));
    try {
      const auto axes = static_cast<uint32_t>(1 + engine() % ((1 << shape.size()) - 1));
      const DenseProblem problem =
          problem_of(shape, axes, static_cast<Dtype>(1 + engine() % 12), static_cast<Operator>(1 + engine() % 13));
      const DensePlan plan = dense(problem, tuning, device);
      expect_launchable(plan.ladder, arrange(problem).bounds.outputs, kTeamThreads, device);
      EXPECT_LE(plan.slots, kMostGridSlots);
      EXPECT_TRUE(plan.slots == 0 || plan.ladder.team > 1);
      EXPECT_LE(plan.crews.across_runs * plan.crews.along_run,
                static_cast<unsigned>(plan.crews.per_team * plan.ladder.parts));

      const uint32_t axis = std::bit_floor(axes);
      const Extents bounds = arrange(problem_of(shape, axis)).bounds;
      const Dtype real = std::array{Dtype::kF32, Dtype::kBf16, Dtype::kF64}.at(engine() % 3);
      const SoftmaxPlan rows = softmax(shape, axis, tuning, device, real);
      expect_launchable(rows.ladder, bounds.outputs, kSoftmaxThreads, device);
      EXPECT_GE(int64_t{rows.slice} * rows.ladder.parts, bounds.run_length);
      EXPECT_TRUE(rows.kernel != SoftmaxKernel::kRegisters || rows.slice <= rows.ladder.team * kSoftmaxHeldItems);
      EXPECT_TRUE(rows.kernel != SoftmaxKernel::kColumns || rows.ladder.teams * size_of(real) % kVectorBytes == 0);
    } catch (const Error& error) {
      EXPECT_TRUE(tuning.level || tuning.parts) << error.what();
    }
  }
}

TEST(SegmentPlan, FitsTheCard) {
  const SegmentedProblem large{.recipe = {.dtype = Dtype::kF32}, .items = 1 << 26, .segments = {1 << 20}};
  EXPECT_EQ(plan_segments(large, kH100, {}).blocks, kH100.multiprocessors);
  EXPECT_LE(plan_segments(large, kSmallCard, {.threads = 1024}).shared_bytes, kSmallCard.shared_bytes_per_block);
  EXPECT_EQ(plan_segments({.recipe = large.recipe, .items = 100, .segments = {3}}, kH100, {}).blocks, 1);
}

TEST(SegmentPlan, ScansShortSegments) {
  const auto kernel_for = [](Operator op, int64_t segments, const Tuning& tuning = {}) {
    return plan_segments({.recipe = {op, Dtype::kF32}, .items = 1 << 20, .segments = {segments}}, kH100, tuning).kernel;
  };
  EXPECT_EQ(kernel_for(Operator::kSum, 1 << 18), SegmentKernel::kScan);
  EXPECT_EQ(kernel_for(Operator::kSum, 1 << 10), SegmentKernel::kTeams);
  EXPECT_EQ(kernel_for(Operator::kMinMax, 1 << 18), SegmentKernel::kTeams);
  EXPECT_THROW(kernel_for(Operator::kMinMax, 1 << 18, {.segment_kernel = SegmentKernel::kScan}), Error);
}

// What the property tests feed the kernels must be valid, which can be seen without a GPU.
TEST(ReductionPlan, RandomCallsAreAccepted) {
  const test::TestQueue host(GPUPRIM_DEVICE_HOST);
  RandomCalls calls(0);
  for (int turn = 0; turn < (test::small_run() ? 1 : RandomCalls::kTurns); ++turn) {
    for (const auto& call : {calls.reduce(turn, static_cast<Arrangement>(turn % 3)), calls.segmented(turn),
                             calls.rescaled(turn), calls.softmax(turn)}) {
      EXPECT_THAT(test::reduction::PlacedCall(host, call).run(), test::Succeeds()) << call.describe();
    }
  }
}

}  // namespace
}  // namespace gpuprim::reduce
