#include "partition/plan.hpp"

#include "compact/image.hpp"

namespace gpuprim::partition {
namespace {

Plan plan_for(int64_t items, int buckets, const Tuning& forced = {}) {
  return make_plan({.length = {items}, .buckets = buckets}, {}, forced);
}

TEST(PartitionPlan, ChoosesByKeysAndBuckets) {
  EXPECT_EQ(plan_for(1000, kMaxCountedBuckets).ranges, 1);
  EXPECT_EQ(plan_for(100'000, 8).method, Method::kFewTiles);
  EXPECT_EQ(plan_for(100'000'000, 8).method, Method::kManyTiles);
  EXPECT_EQ(plan_for(10, kMaxCountedBuckets + 1).method, Method::kSort);
}

TEST(PartitionPlan, RangesCoverTheKeysWithBoundedScratch) {
  test::Dice dice(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const int64_t items = dice.size(40);
    const int buckets = static_cast<int>(dice.between(1, kMaxCountedBuckets));
    const Plan plan = plan_for(items, buckets);
    const int ranges = plan.ranges;
    const int64_t range_items = Counts::items_per_range(items, ranges);
    ASSERT_GE(range_items * ranges, items) << trial;
    ASSERT_LE(range_items, plan.method == Method::kFewTiles ? kTileItems : UINT32_MAX) << trial;
    ASSERT_LE(ranges, kMaxRanges) << trial;
    ASSERT_LE(ranges * buckets, 1 << 21) << trial;
  }
}

TEST(PartitionPlan, RefusesWhatAMethodCannotDo) {
  EXPECT_THROW(plan_for(int64_t{1} << 32, 2000), Error);
  EXPECT_THROW(plan_for(10, 2000, {.method = static_cast<int>(Method::kManyTiles)}), Error);
  EXPECT_THROW(plan_for(1 << 30, 2, {.method = static_cast<int>(Method::kFewTiles)}), Error);
}

}  // namespace
}  // namespace gpuprim::partition
