#include "partition/plan.hpp"

#include "compact/image.hpp"

namespace gpuprim::partition {
namespace {

Plan plan_for(int64_t items, int buckets, const Tuning& forced = {}) {
  return make_plan(Pass::only({.length = {items}, .buckets = buckets}), {}, forced);
}

std::optional<Digits> digits_of(int64_t items, int buckets, const Tuning& forced = {}) {
  return digits_for({.keys = {.limit = static_cast<uint32_t>(buckets)}, .length = {items}, .buckets = buckets}, forced);
}

TEST(PartitionPlan, ChoosesByKeysAndBuckets) {
  EXPECT_EQ(plan_for(1000, kMaxCountedBuckets).ranges, 1);
  EXPECT_EQ(plan_for(100'000, 8).method, Method::kFewTiles);
  EXPECT_EQ(plan_for(100'000'000, 8).method, Method::kManyTiles);
  EXPECT_FALSE(digits_of(10, kMaxCountedBuckets));
  EXPECT_FALSE(digits_of(kTileItems, 100'000));
  EXPECT_EQ(plan_for(kTileItems, 100'000).method, Method::kSlices);
  EXPECT_EQ(digits_of(kTileItems + 1, kMaxCountedBuckets + 1).value().passes, 2);
}

TEST(PartitionPlan, DigitsMakeUpTheKey) {
  test::Dice dice(2);
  for (int trial = 0; trial < 5000; ++trial) {
    const int buckets = static_cast<int>(kMaxCountedBuckets + 1 + dice.size(30));
    const int bits = static_cast<int>(dice.between(1, kMaxDigitBits));
    const Digits digits = digits_of(10, buckets, {.digit_bits = bits}).value();
    const auto key = static_cast<uint32_t>(dice.chance(0.5) ? buckets - 1 : dice.between(0, buckets - 1));
    uint32_t rebuilt = 0;
    for (int pass = 0; pass < digits.passes; ++pass) {
      const Digit digit = digits.at(pass);
      ASSERT_LT(digit.of(key), digit.values) << trial;
      ASSERT_LE(digit.values, std::min(digits.most_values(), 1U << bits)) << trial;
      rebuilt += digit.of(key) << digit.shift;
    }
    ASSERT_EQ(rebuilt, key) << trial;
  }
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
    ASSERT_LE(ranges * buckets, 1 << 22) << trial;
  }
}

TEST(PartitionPlan, RefusesWhatAMethodCannotDo) {
  EXPECT_THROW(digits_of(int64_t{1} << 32, 2000), Error);
  EXPECT_THROW(plan_for(1 << 30, 2, {.method = static_cast<int>(Method::kFewTiles)}), Error);
}

}  // namespace
}  // namespace gpuprim::partition
