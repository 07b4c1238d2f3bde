#include "compact/plan.hpp"

#include "compact/image.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::compact {
namespace {

constexpr DeviceProperties kH100;
constexpr DeviceProperties kSmallCard{.multiprocessors = 28, .shared_bytes_per_block = 99 << 10, .hopper = false};

const std::byte* at(uintptr_t address) { return reinterpret_cast<const std::byte*>(address); }

Problem flags(int64_t items, int64_t row_bytes = 0) {
  return {.selection = {.keys = at(0x1000)},
          .length = {items},
          .rows = {.input = at(0x2000), .bytes = row_bytes, .input_pitch = row_bytes, .output_pitch = row_bytes}};
}

Problem filter(int64_t items, Dtype dtype) {
  Problem problem = flags(items, size_of(dtype));
  problem.selection = {.select = Select::kLess, .dtype = dtype, .keys = problem.rows.input};
  return problem;
}

TEST(CompactPlan, EveryLaunchFitsTheCardAndTheChain) {
  test::Dice dice(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const int64_t items = dice.size(40);
    Problem problem =
        dice.chance(0.5) ? flags(items, dice.size(16)) : filter(items, static_cast<Dtype>(dice.between(1, 12)));
    if (dice.chance(0.2)) problem.selection = {.select = Select::kBits, .bit_offset = dice.size(12)};
    const DeviceProperties device = dice.one_of({kH100, kSmallCard});
    const Plan plan = make_plan(problem, device, {});
    const int tiles = plan.tiles_for(std::min(items + plan.skew, plan.slab_items));
    ASSERT_LE(tiles, kMaxChainTiles) << trial;
    ASSERT_LE((int64_t{tiles + 2} * plan.warps >> plan.layout.share_bits) * plan.layout.span_items, INT32_MAX) << trial;
    ASSERT_LE(plan.layout.span_items, kMaxChunks * kChunkItems) << trial;
    ASSERT_LE((plan.warps * plan.layout.warp_shared_bytes) + kChainSharedBytes, device.shared_bytes_per_block) << trial;
    ASSERT_TRUE(device.hopper || (plan.layout.prefetch_tile == 0 && !plan.layout.prefetch_values)) << trial;
  }
}

TEST(CompactPlan, SpansStartAtAlignedKeys) {
  Problem problem = filter(1000, Dtype::kF32);
  problem.selection.keys = at(0x1000 + 20);
  EXPECT_EQ(make_plan(problem, kH100, {}).skew, 5);
  problem.selection = {.select = Select::kBits, .keys = at(0x1000 + 3), .bit_offset = 1024 + 2};
  EXPECT_EQ(make_plan(problem, kH100, {}).skew, 26);
}

TEST(CompactPlan, FiltersOnlyValuesThatAreTheKeys) {
  Problem problem = filter(1000, Dtype::kF32);
  EXPECT_EQ(make_plan(problem, kH100, {}).kernel, Kernel::kFilter);
  EXPECT_EQ(make_plan(filter(1 << 28, Dtype::kF32), kH100, {}).kernel, Kernel::kStream);
  problem.rows.output_pitch = 8;
  EXPECT_EQ(make_plan(problem, kH100, {.filter = 1}).kernel, Kernel::kGather);
  EXPECT_EQ(make_plan(flags(1000, 4), kH100, {.filter = 1, .stream = 1}).kernel, Kernel::kGather);
}

TEST(CompactPlan, AFilterOfAFewMegabytesTakesOneBlockOnNearlyEveryMultiprocessor) {
  for (const int64_t items : {500'000, 1'100'000, 1'400'000, 2'500'000}) {
    const int tiles = make_plan(filter(items, Dtype::kF32), kH100, {}).tiles_for(items);
    EXPECT_LE(tiles, kH100.multiprocessors) << items;
    EXPECT_GE(tiles, kH100.multiprocessors * 4 / 5) << items;
  }
}

TEST(CompactPlan, RealignsOnlyWideMisalignedRows) {
  EXPECT_TRUE(make_plan(flags(1000, 1001), kH100, {}).layout.realign);
  EXPECT_FALSE(make_plan(flags(1000, 1008), kH100, {}).layout.realign);
  EXPECT_FALSE(make_plan(flags(1000, 63), kH100, {.realign = 1}).layout.realign);
}

TEST(CompactPlan, CopiesRowsInTheWidestUnitThatEverythingAllows) {
  Problem problem = flags(1000, 48);
  EXPECT_EQ(make_plan(problem, kH100, {}).layout.unit_bytes, 16);
  problem.rows.input_pitch = 52;
  EXPECT_EQ(make_plan(problem, kH100, {}).layout.unit_bytes, 4);
  problem.rows.input = at(0x2002);
  EXPECT_EQ(make_plan(problem, kH100, {}).layout.unit_bytes, 2);
}

TEST(CompactPlan, AFewWideRowsStillFillTheGpu) {
  EXPECT_GE(make_plan(flags(2000, 8192), kH100, {}).tiles_for(2000), kH100.multiprocessors);
}

TEST(CompactPlan, RefusesOptionsThatNeedTooMuchSharedMemory) {
  EXPECT_THROW(make_plan(filter(1000, Dtype::kF64), kH100, {.warps = 16, .rounds = 12}), Error);
}

}  // namespace
}  // namespace gpuprim::compact
