#include "compact/image.hpp"

namespace gpuprim::test {
namespace {

using Args = gpuprim_scan_args;
using Runner = ImageRunner<gpuprim_scan, Args, &Args::input, &Args::output>;
using testing::ElementsAre;

Args args_of(const gpuprim_tensor& input, const gpuprim_tensor& output, uint32_t flags = 0) {
  return {.struct_size = sizeof(Args), .flags = flags, .input = input, .output = output};
}

void fill(Image& image, const gpuprim_tensor& input, Dice& dice) {
  for (int64_t item = 0; item < input.shape[0]; ++item) image.store(input, item, dice.bits());
}

class Scan : public BackEndTest {
 protected:
  template <class Sum>
  std::vector<Sum> sums(const gpuprim_tensor& input, gpuprim_dtype dtype, int64_t size, uint32_t flags = 0) {
    const gpuprim_tensor output = image.add(dtype, {size});
    EXPECT_THAT(Runner(queue()).run(image, args_of(input, output, flags)), Succeeds());
    return image.read<Sum>(output);
  }

 public:
  Image image;
};

TEST_P(Scan, InclusiveExclusiveAndWithTheTotal) {
  const gpuprim_tensor input = image.add_values<int32_t>(GPUPRIM_DTYPE_I32, {3, 0, -5, 4});
  EXPECT_THAT(sums<int32_t>(input, GPUPRIM_DTYPE_I32, 4), ElementsAre(3, 3, -2, 2));
  EXPECT_THAT(sums<int32_t>(input, GPUPRIM_DTYPE_I32, 4, GPUPRIM_SCAN_EXCLUSIVE), ElementsAre(0, 3, 3, -2));
  EXPECT_THAT(sums<int32_t>(input, GPUPRIM_DTYPE_I32, 5, GPUPRIM_SCAN_EXCLUSIVE), ElementsAre(0, 3, 3, -2, 2));
}

TEST_P(Scan, WrapsOrWidens) {
  gpuprim_tensor input = image.add_values<uint32_t>(GPUPRIM_DTYPE_U32, {UINT32_MAX, 2});
  EXPECT_THAT(sums<uint32_t>(input, GPUPRIM_DTYPE_U32, 2), ElementsAre(UINT32_MAX, 1));
  EXPECT_THAT(sums<int64_t>(input, GPUPRIM_DTYPE_I64, 2), ElementsAre(4294967295, 4294967297));
  input.dtype = GPUPRIM_DTYPE_I32;
  EXPECT_THAT(sums<int64_t>(input, GPUPRIM_DTYPE_I64, 2), ElementsAre(-1, 1));
}

TEST_P(Scan, NoItemsHaveATotalOfZero) {
  const gpuprim_tensor input = image.add(GPUPRIM_DTYPE_I64, {0});
  EXPECT_THAT(sums<int64_t>(input, GPUPRIM_DTYPE_I64, 0), ElementsAre());
  EXPECT_THAT(sums<int64_t>(input, GPUPRIM_DTYPE_I64, 1, GPUPRIM_SCAN_EXCLUSIVE), ElementsAre(0));
}

TEST_P(Scan, TurnsLengthsIntoOffsetsInPlace) {
  const gpuprim_tensor offsets = image.add_values<int64_t>(GPUPRIM_DTYPE_I64, {2, 0, 7, 99});
  const gpuprim_tensor lengths = view_of(offsets.address, GPUPRIM_DTYPE_I64, {3});
  EXPECT_THAT(Runner(queue()).run(image, args_of(lengths, offsets, GPUPRIM_SCAN_EXCLUSIVE)), Succeeds());
  EXPECT_THAT(image.read<int64_t>(offsets), ElementsAre(0, 2, 2, 9));
}

TEST_P(Scan, RefusesBadArguments) {
  const uint64_t in = image.add(GPUPRIM_DTYPE_I64, {8}).address;
  const uint64_t out = image.add(GPUPRIM_DTYPE_I64, {8}).address;
  const gpuprim_tensor input = view_of(in, GPUPRIM_DTYPE_I32, {4});
  const auto run = [&](const Args& args) { return Runner(queue()).run(image, args); };
  EXPECT_THAT(run(args_of(input, input, 2)), IsRefusedWith("flags"));
  EXPECT_THAT(run(args_of(view_of(out, GPUPRIM_DTYPE_F32, {4}), input)), IsRefusedWith("input.dtype is f32"));
  EXPECT_THAT(run(args_of(view_of(out, GPUPRIM_DTYPE_I64, {4}), input)), IsRefusedWith("as wide as"));
  EXPECT_THAT(run(args_of(input, view_of(out, GPUPRIM_DTYPE_I32, {5}))), IsRefusedWith("4 elements"));
  EXPECT_THAT(run(args_of(input, view_of(out, GPUPRIM_DTYPE_I32, {4}, {2}))), IsRefusedWith("contiguous"));
  EXPECT_THAT(run(args_of(input, view_of(in + 4, GPUPRIM_DTYPE_I32, {4}))), IsRefusedWith("overlap"));
  EXPECT_THAT(run(args_of(input, view_of(in, GPUPRIM_DTYPE_I64, {4}))), IsRefusedWith("overlap"));
}

GPUPRIM_ON_BOTH_BACK_ENDS(Scan);

using ScanOnGpu = GpuTest;

TEST_F(ScanOnGpu, RandomCallsWithRandomPlans) {
  Runner runner(queue());
  for (int seed = 0; seed < (small_run() ? 30 : 250); ++seed) {
    Dice dice(seed);
    Image image;
    const int64_t items = dice.size(small_run() ? 16 : 18);
    const bool exclusive = dice.chance(0.5);
    const gpuprim_tensor output =
        image.add(dice.index_dtype(), {items + (exclusive ? dice.between(0, 1) : 0)}, dice.between(0, 9));
    const gpuprim_dtype dtype = dice.one_of({output.dtype, GPUPRIM_DTYPE_I32, GPUPRIM_DTYPE_U32});
    const gpuprim_tensor input = dice.chance(0.3) ? view_of(output.address, output.dtype, {items})
                                                  : image.add(dtype, {items}, dice.between(0, 9));
    fill(image, input, dice);
    dice.force(queue(), "scan.warps", {"1", "3", "16"});
    dice.force(queue(), "scan.run_items", {"1", "8", "43"});
    dice.force(queue(), "scan.max_tiles", {"1", "5", "65536"});
    dice.force(queue(), "scan.prefetch", {"0", "1", "3"});
    dice.force(queue(), "portable", {"false", "true"});
    ASSERT_TRUE(runner.matches_host(image, args_of(input, output, exclusive ? GPUPRIM_SCAN_EXCLUSIVE : 0)))
        << "seed " << seed;
  }
}

TEST_F(ScanOnGpu, GraphReplaysSeeNewItems) {
  Dice dice(1);
  Image image;
  const gpuprim_tensor items = image.add(GPUPRIM_DTYPE_I64, {30'000});
  EXPECT_TRUE(Runner(queue()).replays_match_host(image, args_of(items, items), 10,
                                                 [&](Image& next) { fill(next, items, dice); }));
}

TEST_F(ScanOnGpu, FinishesWhileAnotherStreamHoldsTheGpu) {
  if (small_run()) GTEST_SKIP() << "sanitizers run one kernel at a time";
  Dice dice(2);
  Image image;
  const gpuprim_tensor items = image.add(GPUPRIM_DTYPE_I32, {1 << 21});
  fill(image, items, dice);
  EXPECT_TRUE(Runner(queue()).matches_host_beside_a_hog(image, args_of(items, items)));
}

TEST_F(ScanOnGpu, MoreItemsThanOneLaunchTakes) {
  if (small_run()) GTEST_SKIP();
  constexpr int64_t kItems = (int64_t{1} << 30) + 3;
  const Buffer items(queue(), kItems * sizeof(uint32_t));
  items.fill(1);
  const Args args = args_of(items.view(GPUPRIM_DTYPE_U32, {kItems}), items.view(GPUPRIM_DTYPE_U32, {kItems}));
  must(gpuprim_scan, queue(), &args);
  for (const int64_t item : {int64_t{0}, kItems / 2, kItems - 1}) {
    EXPECT_EQ(items.read<uint32_t>(item, 1)[0], static_cast<uint32_t>((item + 1) * 0x01010101));
  }
}

}  // namespace
}  // namespace gpuprim::test
