// Plans and schedules, which need no GPU.
#include "gemm/plan.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "gemm/product.hpp"
#include "gemm/slabs.hpp"

namespace gpuprim::gemm {
namespace {

Shape shape_of(int64_t m, int64_t n, int64_t k) { return {.size = {1, m, n, k}}; }

// Never dereferenced.
Problem f32_problem(int64_t m, int64_t n, int64_t k) {
  const auto matrix = [](int64_t columns) { return Matrix{nullptr, Dtype::kF32, 0, columns, 1}; };
  return {.size = {1, m, n, k}, .a = matrix(k), .b = matrix(k), .epilogue = {.d = matrix(n)}};
}

TEST(GemmPlan, CoversEveryStepOfEveryTileOnce) {
  std::mt19937 random(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto size = [&](double largest) { return std::llround(std::pow(largest, random() % 1000 / 999.0)); };
  for (int round = 0; round < 400; ++round) {
    Shape shape{.size = {size(4), size(6000), size(6000), size(20000)}, .f32 = round % 4 == 0};
    shape.a = {random() % 2 == 0, random() % 2 == 0};
    shape.b = {random() % 2 == 0, random() % 2 == 0};
    const Plan plan = make_plan(shape, {.hopper = round % 5 != 0}, {});
    if (plan.swapped) shape = shape.transposed();
    const Schedule schedule = plan.schedule(shape);
    ASSERT_LE(plan.cluster.area() * (plan.gathered ? plan.slices : 1), 2) << "could wait for another stream";

    std::vector<int> steps_done(schedule.tiles());
    int64_t elements = 0;
    for (int piece = 0; piece < schedule.pieces(); ++piece) {
      const Work work = schedule.work(piece);
      const int row = work.batch * schedule.row_tiles + work.row / schedule.tile.m;
      int& done = steps_done.at(row * schedule.column_tiles + work.column / schedule.tile.n);
      ASSERT_EQ(work.first_step, done);
      ASSERT_GT(work.steps, 0);
      ASSERT_EQ(work.slot >= 0, work.steps < schedule.steps && !plan.gathered);
      done += work.steps;
      if (done == schedule.steps) elements += int64_t{work.row_end - work.row} * (work.column_end - work.column);
    }
    ASSERT_EQ(elements, shape.size.batch * shape.size.m * shape.size.n) << "round " << round;
  }
}

TEST(GemmPlan, KeepsMostMultiprocessorsBusyOnSkinnyAndDeepShapes) {
  for (const Shape& shape : {shape_of(1, 5000, 9000), shape_of(7000, 8, 3000), shape_of(100, 100, 300000)}) {
    const Plan plan = make_plan(shape, {}, {});
    EXPECT_GE(plan.schedule(plan.swapped ? shape.transposed() : shape).pieces() * plan.cluster.area(), 66);
  }
}

TEST(GemmPlan, RepacksOnlyWhatIsMisalignedAndOnlyWhereThatPays) {
  Shape shape = shape_of(3000, 3000, 3000);
  shape.b.aligned = false;
  const Plan plan = make_plan(shape, {}, {});
  EXPECT_FALSE(plan.copies(shape.a));
  EXPECT_TRUE(plan.copies(shape.b));
  shape.size = {1, 4, 20000, 3000};
  EXPECT_FALSE(make_plan(shape, {}, {}).copies(shape.b));
  shape.f32 = true;
  EXPECT_FALSE(make_plan(shape, {}, {}).copies(shape.b));
}

TEST(GemmPlan, KeepsAShortKOffTheTensorCores) {
  Shape shape = shape_of(4000, 4000, 40);
  shape.f32 = true;
  EXPECT_EQ(make_plan(shape, {}, {}).member.kernel, Kernel::kFma);
  shape.size.k = 64;
  EXPECT_TRUE(make_plan(shape, {}, {}).member.splits());
}

TEST(GemmPlan, UsesNothingOfHopperOnOtherCards) {
  const Plan plan = make_plan(shape_of(4000, 4000, 4000), {.hopper = false}, {});
  EXPECT_EQ(plan.member.kernel, Kernel::kMma);
  EXPECT_EQ(plan.cluster.area(), 1);
}

TEST(GemmPlan, RefusesChoicesThatCannotRun) {
  const Shape shape = shape_of(500, 500, 500);
  EXPECT_THROW(make_plan(shape, {}, {.kernel = Kernel::kFma}), Error);
  EXPECT_THROW(make_plan(shape, {}, {.tile = TileShape{128, 256}, .stages = 5}), Error);
  EXPECT_THROW(make_plan(shape, {.hopper = false}, {.cluster = TileShape{2, 1}}), Error);
}

TEST(GemmSlabs, BoundTheScratchOfHugeProducts) {
  constexpr int64_t kLimit = 1 << 30;
  for (Problem problem :
       {f32_problem(1000, 1000, 2000000), f32_problem(3000000, 2000, 2000), f32_problem(40000, 40000, 40000)}) {
    const Extent whole = problem.size;
    problem.size = slab_size(problem, {}, {}, kLimit);
    const Shape shape = Shape::of(problem);
    const int64_t bytes = copy_bytes(make_plan(shape, {}, {}), shape) + 4 * carried_sums(whole, problem.size);
    EXPECT_LE(bytes, kLimit);
    EXPECT_GT(bytes, kLimit / 4);
  }
}

TEST(GemmSlabs, LeaveManyGroupsWhole) {
  Problem problem = f32_problem(1 << 22, 64, 32);
  problem.rows.groups = 1 << 16;
  EXPECT_EQ(slab_size(problem, {}, {}, 1 << 30), problem.size);
}

TEST(GemmSlabs, CopyASharedOperandOnceForTheWholeBatch) {
  Problem problem = f32_problem(512, 50257, 12287);
  problem.size.batch = 8;
  problem.a = {nullptr, Dtype::kBf16, int64_t{512} * 12287, 12287, 1};
  problem.b.dtype = Dtype::kBf16;
  const Extent slab = slab_size(problem, {}, {}, 1 << 30);
  EXPECT_EQ(slab.batch, 8);
  EXPECT_LT(slab.n, problem.size.n);
}

TEST(GemmSlabs, KeepCountsWithin32Bits) {
  const int64_t huge = int64_t{5} << 30;
  EXPECT_LE(slab_size(f32_problem(huge, 2, 2), {}, {}, 1 << 30).m, 1 << 30);
  EXPECT_LE(slab_size(f32_problem(1, 1, huge), {}, {}, 1 << 30).k, 1 << 30);
}

}  // namespace
}  // namespace gpuprim::gemm
