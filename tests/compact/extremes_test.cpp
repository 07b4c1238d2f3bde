// Sizes past 32 bits, long runs of launches, and keys that end where their allocation does.
#include "compact/runner.hpp"

namespace gpuprim::test {
namespace {

using testing::ElementsAre;

class CompactExtremes : public GpuTest {
 protected:
  static CompactArgs args_for(const gpuprim_tensor& keys, const gpuprim_tensor& indices, const Buffer& count) {
    auto args = sized<CompactArgs>();
    args.keys = keys;
    args.out_indices = indices;
    args.count = count.view(GPUPRIM_DTYPE_I64, {1});
    return args;
  }
};

TEST_F(CompactExtremes, FlagsPastTwoToThe31) {
  if (small_run()) GTEST_SKIP();
  constexpr int64_t kLimit = int64_t{1} << 31;
  const Buffer flags(queue(), kLimit + 5);
  flags.fill(0);
  for (const int64_t item : {int64_t{0}, kLimit - 1, kLimit + 4}) flags.write<uint8_t>({1}, item);
  const Buffer indices(queue(), 3 * sizeof(uint32_t));
  const Buffer count(queue(), sizeof(int64_t));
  CompactArgs args = args_for(flags.view(GPUPRIM_DTYPE_U8, {kLimit + 5}), indices.view(GPUPRIM_DTYPE_I32, {3}), count);
  EXPECT_THAT(call(gpuprim_compact, queue(), &args), IsRefusedWith("out_indices.dtype is i32"));

  args.out_indices.dtype = GPUPRIM_DTYPE_U32;
  ASSERT_THAT(call(gpuprim_compact, queue(), &args), Succeeds());
  EXPECT_THAT(indices.read<uint32_t>(), ElementsAre(0, kLimit - 1, kLimit + 4));
  EXPECT_THAT(count.read<int64_t>(), ElementsAre(3));
}

TEST_F(CompactExtremes, IndicesCountsAndPositionsPastTwoToThe32) {
  if (small_run()) GTEST_SKIP();
  constexpr int64_t kLimit = int64_t{1} << 32;
  constexpr int64_t kItems = kLimit + 80;
  const Buffer bits(queue(), kItems / 8);
  bits.fill(0);
  for (const int64_t item : {int64_t{0}, kLimit - 8, kLimit + 72}) bits.write<uint8_t>({2}, item / 8);
  const Buffer indices(queue(), 3 * sizeof(int64_t));
  const Buffer count(queue(), sizeof(int64_t));
  CompactArgs args = args_for(bits.view(GPUPRIM_DTYPE_U8, {kItems / 8}), indices.view(GPUPRIM_DTYPE_I64, {3}), count);
  args.select = GPUPRIM_SELECT_BITS;
  args.bit_count = kItems;
  must(gpuprim_compact, queue(), &args);
  EXPECT_THAT(indices.read<int64_t>(), ElementsAre(1, kLimit - 7, kLimit + 73));

  const Buffer seven(queue(), std::vector<uint8_t>{7});
  const Buffer sevens(queue(), kItems);
  args.flags = GPUPRIM_COMPACT_INVERT;
  args.out_indices = {};
  args.values = seven.view(GPUPRIM_DTYPE_U8, {kItems}, {0});
  args.out_values = sevens.view(GPUPRIM_DTYPE_U8, {kItems});
  must(gpuprim_compact, queue(), &args);
  EXPECT_THAT(count.read<int64_t>(), ElementsAre(kItems - 3));
  EXPECT_THAT(sevens.read<uint8_t>(kItems - 5, 3), ElementsAre(7, 7, Buffer::kPoison));
}

TEST_F(CompactExtremes, AppendsBackToBack) {
  constexpr int64_t kItems = 100'000;
  const int calls = small_run() ? 20 : 5000;
  const Buffer flags(queue(), kItems);
  flags.fill(0);
  for (const int64_t item : {int64_t{5}, kItems - 1}) flags.write<uint8_t>({1}, item);
  const Buffer indices(queue(), sizeof(int32_t) * 2 * calls);
  const Buffer count(queue(), std::vector<int64_t>{0});
  CompactArgs args =
      args_for(flags.view(GPUPRIM_DTYPE_U8, {kItems}), indices.view(GPUPRIM_DTYPE_I32, {2L * calls}), count);
  args.flags = GPUPRIM_COMPACT_APPEND;
  std::vector<int32_t> expected;
  const TestGraph graph = queue().capture([&] {
    for (int32_t base = 0; base < calls; ++base) {
      args.index_base = base;
      must(gpuprim_compact, queue(), &args);
      expected.insert(expected.end(), {base + 5, base + static_cast<int32_t>(kItems) - 1});
    }
  });
  must(gpuprim_graph_launch, queue(), graph.get());
  EXPECT_EQ(indices.read<int32_t>(), expected);
}

// Guard bytes cannot show a read past the keys, but memcheck does if they have an allocation to themselves.
TEST_F(CompactExtremes, ReadsNothingPastTheKeys) {
  const Buffer count(queue(), sizeof(int64_t));
  for (const int64_t bytes : {1, 15, 17, 1023, 9001}) {
    uint64_t keys = 0;
    must(gpuprim_allocate, queue(), GPUPRIM_MEMORY_DEVICE, bytes, &keys);
    must(gpuprim_fill, queue(), keys, 1, bytes);
    CompactArgs args = args_for(view_of(keys, GPUPRIM_DTYPE_U8, {bytes}), {}, count);
    for (const int32_t select : {GPUPRIM_SELECT_FLAGS, GPUPRIM_SELECT_BITS}) {
      args.select = select;
      args.bit_count = select == GPUPRIM_SELECT_BITS ? bytes * 8 : 0;
      must(gpuprim_compact, queue(), &args);
      EXPECT_THAT(count.read<int64_t>(), ElementsAre(bytes));
    }
    must(gpuprim_free, queue(), keys);
  }
}

}  // namespace
}  // namespace gpuprim::test
