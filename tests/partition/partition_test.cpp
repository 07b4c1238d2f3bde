#include "compact/image.hpp"

namespace gpuprim::test {
namespace {

using Args = gpuprim_partition_args;
using Runner = ImageRunner<gpuprim_partition, Args, &Args::keys, &Args::length, &Args::out_indices, &Args::out_offsets>;
using testing::ElementsAre;

Args args_for(Image& image, const gpuprim_tensor& keys, int64_t buckets) {
  return {.struct_size = sizeof(Args),
          .keys = keys,
          .out_indices = image.add(GPUPRIM_DTYPE_I32, {keys.shape[0]}),
          .out_offsets = image.add(GPUPRIM_DTYPE_I32, {buckets + 1})};
}

// A share `stray` of the keys is random bits, which are mostly negative or too large.
void fill(Image& image, const Args& args, Dice& dice, double stray) {
  const int64_t last_bucket = args.out_offsets.shape[0] - 2;
  const int64_t favourite = dice.between(0, last_bucket);
  const double skew = dice.one_of({0.0, 0.0, 0.9, 1.0});
  for (int64_t item = 0; item < args.keys.shape[0]; ++item) {
    const uint64_t key = dice.chance(skew) ? favourite : dice.between(0, last_bucket);
    image.store(args.keys, item, dice.chance(stray) ? dice.bits() : key);
  }
}

class Partition : public BackEndTest {
 protected:
  Outcome run() { return Runner(queue()).run(image, args); }
  std::vector<int32_t> indices() { return image.read<int32_t>(args.out_indices); }
  std::vector<int32_t> offsets() { return image.read<int32_t>(args.out_offsets); }

 public:
  Image image;
  Args args{};
};

TEST_P(Partition, GroupsStablyAndDropsNegativeKeys) {
  args = args_for(image, image.add_values<int32_t>(GPUPRIM_DTYPE_I32, {2, 0, -1, 2, 3, 0}), 4);
  EXPECT_THAT(run(), Succeeds());
  EXPECT_THAT(indices(), ElementsAre(1, 5, 0, 3, 4, -1));
  EXPECT_THAT(offsets(), ElementsAre(0, 2, 2, 4, 5));
}

TEST_P(Partition, NarrowNegativeKeysAreNotLargeOnes) {
  for (const int64_t buckets : {256, 2000}) {
    args = args_for(image, image.add_values<int8_t>(GPUPRIM_DTYPE_I8, {-1, 127, -128, 1}), buckets);
    EXPECT_THAT(run(), Succeeds());
    EXPECT_THAT(indices(), ElementsAre(3, 1, -1, -1));
    args.keys.dtype = GPUPRIM_DTYPE_U8;
    EXPECT_THAT(run(), Succeeds());
    EXPECT_THAT(indices(), ElementsAre(3, 1, 2, 0));
  }
}

TEST_P(Partition, AKeyTooLargeIsDroppedAndAFault) {
  for (const int64_t buckets : {2, 2000}) {
    args = args_for(image, image.add_values<int64_t>(GPUPRIM_DTYPE_I64, {1, int64_t{1} << 32, 0}), buckets);
    EXPECT_THAT(run(), FailsWith(GPUPRIM_FAULT_INDEX_OUT_OF_RANGE, "4294967296"));
    EXPECT_THAT(indices(), ElementsAre(2, 0, -1));
  }
}

TEST_P(Partition, FindsTheOffsetsOfTheLastBucketsThatAKeyWidthHolds) {
  for (const int32_t buckets : {1 << 16, (1 << 16) + 1, (1 << 20) + 1}) {
    args = args_for(image, image.add_values<int32_t>(GPUPRIM_DTYPE_I32, {buckets - 1, -1, 0, buckets - 2, 0}), buckets);
    EXPECT_THAT(run(), Succeeds());
    EXPECT_THAT(indices(), ElementsAre(2, 4, 3, 0, -1));
    std::vector<int32_t> expected(buckets + 1, 2);
    expected.front() = 0;
    expected[buckets - 1] = 3;
    expected.back() = 4;
    EXPECT_TRUE(offsets() == expected) << buckets;
  }
}

TEST_P(Partition, StopsAtTheLength) {
  args = args_for(image, image.add_values<int32_t>(GPUPRIM_DTYPE_I32, {1, 0, 7}), 2);
  args.length = image.add_count(2);
  EXPECT_THAT(run(), Succeeds());
  EXPECT_THAT(indices(), ElementsAre(1, 0, -1));
  args.length = image.add_count(-2);
  EXPECT_THAT(run(), FailsWith(GPUPRIM_FAULT_BAD_LENGTH, "-2"));
  EXPECT_THAT(offsets(), ElementsAre(0, 0, 0));
}

TEST_P(Partition, NoKeysGiveEmptyBuckets) {
  for (const int64_t buckets : {2, 2000}) {
    args = args_for(image, image.add(GPUPRIM_DTYPE_I32, {0}), buckets);
    EXPECT_THAT(run(), Succeeds());
    EXPECT_THAT(offsets(), testing::Each(0));
  }
}

TEST_P(Partition, RefusesBadArguments) {
  const Args good = args_for(image, image.add(GPUPRIM_DTYPE_I32, {4}), 3);
  const auto after = [&](auto spoil) {
    args = good;
    spoil();
    return run();
  };
  EXPECT_THAT(after([&] { args.flags = 1; }), IsRefusedWith("flags"));
  EXPECT_THAT(after([&] { args.keys.dtype = GPUPRIM_DTYPE_F32; }), IsRefusedWith("keys.dtype is f32"));
  EXPECT_THAT(after([&] { args.keys = view_of(good.keys.address, GPUPRIM_DTYPE_U8, {4}, {2}); }),
              IsRefusedWith("contiguous"));
  EXPECT_THAT(after([&] { args.out_indices.shape[0] = 3; }), IsRefusedWith("each of the 4 keys"));
  EXPECT_THAT(after([&] { args.out_offsets.shape[0] = 1; }), IsRefusedWith("out_offsets"));
  EXPECT_THAT(after([&] { args.keys.shape[0] = int64_t{1} << 31; }), IsRefusedWith("out_offsets.dtype is i32"));
  EXPECT_THAT(after([&] { args.out_indices = args.keys; }), IsRefusedWith("overlap"));
  EXPECT_THAT(after([&] { args.out_offsets = args.out_indices; }), IsRefusedWith("overlap"));
}

GPUPRIM_ON_BOTH_BACK_ENDS(Partition);

Args draw_call(Image& image, Dice& dice, int64_t items, int64_t buckets) {
  Args args{.struct_size = sizeof(Args),
            .keys = image.add(dice.between(GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_I64), {items}, dice.between(0, 9)),
            .out_indices = image.add(dice.index_dtype(), {items}, dice.between(0, 9)),
            .out_offsets = image.add(dice.index_dtype(), {buckets + 1})};
  if (dice.chance(0.3)) args.length = image.add_count(dice.between(0, items));
  fill(image, args, dice, dice.one_of({0.0, 0.0, 0.001, 0.5}));
  return args;
}

using PartitionOnGpu = GpuTest;

TEST_F(PartitionOnGpu, RandomCallsWithRandomPlans) {
  Runner runner(queue());
  for (int seed = 0; seed < (small_run() ? 40 : 300); ++seed) {
    Dice dice(seed);
    Image image;
    const int64_t items = dice.size(small_run() ? 15 : 17);
    const int64_t buckets = dice.chance(0.4) ? 1025 + dice.size(21) : std::max<int64_t>(dice.size(10), 1);
    const Args args = draw_call(image, dice, items, buckets);
    queue().set_option("partition.method", dice.one_of({"auto", "few_tiles", "many_tiles", "many_tiles"}));
    dice.force(queue(), "partition.digit_bits", {"3", "8", "10"});
    dice.force(queue(), "partition.ranges", {"1", "3", "7", small_run() ? "33" : "2500"});
    dice.force(queue(), "partition.search", {"false", "true"});
    dice.force(queue(), "partition.narrow", {"true"});
    dice.force(queue(), "portable", {"false", "true"});
    ASSERT_TRUE(runner.matches_host(image, args)) << "seed " << seed;
  }
}

TEST_F(PartitionOnGpu, RandomCallsOfOneTileTakeSlices) {
  Runner runner(queue());
  for (int seed = 0; seed < (small_run() ? 10 : 100); ++seed) {
    Dice dice(seed);
    Image image;
    const Args args = draw_call(image, dice, 1 + dice.size(12), 257 + dice.size(small_run() ? 12 : 18));
    ASSERT_TRUE(runner.matches_host(image, args)) << "seed " << seed;
    ASSERT_THAT(queue().plan(), testing::HasSubstr("kernel=slices"));
  }
}

TEST_F(PartitionOnGpu, OneTileWithBucketsAtTheEdgesOfSlices) {
  Runner runner(queue());
  Dice dice(3);
  for (const int64_t buckets : {257, 127 * 3, (127 * 3) + 1, 1024 * 40, (1024 * 40) + 1}) {
    for (const int64_t items : {1, 1025, 8192}) {
      Image image;
      Args args = args_for(image, image.add(dice.between(GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_I64), {items}), buckets);
      args.out_offsets = image.add(dice.index_dtype(), {buckets + 1});
      if (dice.chance(0.3)) args.length = image.add_count(dice.between(0, items));
      fill(image, args, dice, dice.one_of({0.0, 0.1}));
      ASSERT_TRUE(runner.matches_host(image, args)) << buckets << " " << items;
    }
  }
}

TEST_F(PartitionOnGpu, ManyBucketsOfWhichFewOrAllAreUsed) {
  constexpr int64_t kItems = 50'000;
  constexpr int64_t kBuckets = 70'000;
  Runner runner(queue());
  Dice dice(4);
  for (const int64_t used : {kBuckets, int64_t{1}, int64_t{20}, kBuckets}) {
    Image image;
    const Args args = args_for(image, image.add(GPUPRIM_DTYPE_I32, {kItems}), kBuckets);
    for (int64_t item = 0; item < kItems; ++item) image.store(args.keys, item, dice.between(0, used - 1));
    ASSERT_TRUE(runner.matches_host(image, args)) << used;
  }
}

TEST_F(PartitionOnGpu, GraphReplaysSeeNewKeysAndLengths) {
  constexpr int64_t kItems = 20'000;
  Dice dice(1);
  for (const int64_t buckets : {8, 1024, 5000, 40'000, 100'000}) {
    Image image;
    Args args = args_for(image, image.add(GPUPRIM_DTYPE_I32, {kItems}), buckets);
    args.length = image.add_count(0);
    EXPECT_TRUE(Runner(queue()).replays_match_host(image, args, 5, [&](Image& next) {
      fill(next, args, dice, 0);
      next.store(args.length, 0, dice.between(0, kItems));
    }));
  }
}

TEST_F(PartitionOnGpu, FinishesWhileAnotherStreamHoldsTheGpu) {
  if (small_run()) GTEST_SKIP() << "sanitizers run one kernel at a time";
  Dice dice(2);
  for (const int64_t buckets : {64, 1000, 5000}) {
    Image image;
    const Args args = args_for(image, image.add(GPUPRIM_DTYPE_I32, {(1 << 20) + 1}), buckets);
    fill(image, args, dice, 0);
    EXPECT_TRUE(Runner(queue()).matches_host_beside_a_hog(image, args)) << buckets;
  }
}

TEST_F(PartitionOnGpu, IndicesPastTwoToThe31) {
  if (small_run()) GTEST_SKIP();
  constexpr int64_t kItems = (int64_t{1} << 31) + 5;
  const Buffer keys(queue(), kItems);
  keys.fill(1);
  keys.write<uint8_t>({0, 2}, kItems - 3);
  const Buffer indices(queue(), kItems * sizeof(uint32_t));
  const Buffer offsets(queue(), 4 * sizeof(int64_t));
  const Args args{.struct_size = sizeof(Args),
                  .keys = keys.view(GPUPRIM_DTYPE_U8, {kItems}),
                  .out_indices = indices.view(GPUPRIM_DTYPE_U32, {kItems}),
                  .out_offsets = offsets.view(GPUPRIM_DTYPE_I64, {4})};
  must(gpuprim_partition, queue(), &args);
  EXPECT_THAT(offsets.read<int64_t>(), ElementsAre(0, 1, kItems - 1, kItems));
  EXPECT_THAT(indices.read<uint32_t>(0, 2), ElementsAre(kItems - 3, 0));
  EXPECT_THAT(indices.read<uint32_t>(kItems - 3, 3), ElementsAre(kItems - 4, kItems - 1, kItems - 2));
}

TEST_F(PartitionOnGpu, SeveralPassesPastTwoToThe31) {
  if (small_run()) GTEST_SKIP();
  constexpr int64_t kItems = (int64_t{1} << 31) + 5;
  constexpr int64_t kBuckets = 2000;
  const Buffer keys(queue(), kItems * sizeof(uint16_t));
  keys.fill(1);  // Makes the key 257.
  keys.write<uint16_t>({1999}, 0);
  keys.write<uint16_t>({0, 1999}, kItems - 3);
  const Buffer indices(queue(), kItems * sizeof(uint32_t));
  const Buffer offsets(queue(), (kBuckets + 1) * sizeof(int64_t));
  const Args args{.struct_size = sizeof(Args),
                  .keys = keys.view(GPUPRIM_DTYPE_U16, {kItems}),
                  .out_indices = indices.view(GPUPRIM_DTYPE_U32, {kItems}),
                  .out_offsets = offsets.view(GPUPRIM_DTYPE_I64, {kBuckets + 1})};
  must(gpuprim_partition, queue(), &args);
  EXPECT_THAT(queue().plan(), testing::HasSubstr("passes=2"));
  std::vector<int64_t> expected(kBuckets + 1, kItems - 2);
  std::fill_n(expected.begin(), 258, 1);
  expected.front() = 0;
  expected.back() = kItems;
  EXPECT_TRUE(offsets.read<int64_t>() == expected);
  EXPECT_THAT(indices.read<uint32_t>(0, 3), ElementsAre(kItems - 3, 1, 2));
  EXPECT_THAT(indices.read<uint32_t>(kItems - 4, 4), ElementsAre(kItems - 4, kItems - 1, 0, kItems - 2));
}

}  // namespace
}  // namespace gpuprim::test
