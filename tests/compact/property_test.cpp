// The kernels against the host back end.
#include "compact/plan.hpp"
#include "compact/runner.hpp"

namespace gpuprim::test {
namespace {

struct Call {
  Image image;
  CompactArgs args = sized<CompactArgs>();
};

// Selects runs of `run` items, with probability `density`.
struct Pattern {
  Dice& dice;
  double density;
  int64_t run = 1;
  int64_t left = 0;
  bool selected = false;

  bool next() {
    if (left-- == 0) {
      selected = dice.chance(density);
      left = run - 1;
    }
    return selected;
  }
};

void fill_keys(Call& call, Pattern pattern) {
  const gpuprim_tensor& keys = call.args.keys;
  const int64_t stride = keys.flags != 0 ? keys.strides[0] : 1;
  const uint64_t top_bit = uint64_t{1} << ((8 * gpuprim_dtype_size(keys.dtype)) - 1);
  for (int64_t key = 0; key < keys.shape[0]; ++key) {
    uint64_t bits = 0;
    if (call.args.select == GPUPRIM_SELECT_BITS) {
      for (int bit = 0; bit < 8; ++bit) bits |= pattern.next() ? 1U << bit : 0;
    } else if (call.args.select == GPUPRIM_SELECT_FLAGS) {
      bits = pattern.next() ? 1U << pattern.dice.between(0, 7) : 0;
    } else {
      bits = pattern.next() ? pattern.dice.bits() % top_bit * 2 + 1 : 0;  // NaNs among them.
    }
    call.image.store(keys, key * stride, bits);
  }
}

void add_keys(Call& call, int32_t select, gpuprim_dtype dtype, int64_t items, int64_t offset, int64_t stride = 1) {
  call.args.select = select;
  if (select == GPUPRIM_SELECT_BITS) {
    call.args.bit_offset = offset;
    call.args.bit_count = items;
    call.args.keys = call.image.add(GPUPRIM_DTYPE_U8, {(offset + items + 7) / 8}, offset % 7);
  } else {
    call.args.keys = call.image.add(dtype, {items}, offset, {stride});
  }
}

void add_random_keys(Call& call, Dice& dice, int64_t items) {
  const int32_t select = dice.chance(0.5) ? dice.between(GPUPRIM_SELECT_FLAGS, GPUPRIM_SELECT_BITS)
                                          : dice.between(GPUPRIM_SELECT_EQUAL, GPUPRIM_SELECT_ANY_BITS);
  const gpuprim_dtype last_dtype = select == GPUPRIM_SELECT_ANY_BITS ? GPUPRIM_DTYPE_I64 : GPUPRIM_DTYPE_F64;
  const gpuprim_dtype dtype =
      dice.between(GPUPRIM_DTYPE_U8, select <= GPUPRIM_SELECT_BITS ? GPUPRIM_DTYPE_I8 : last_dtype);
  add_keys(call, select, dtype, items, dice.chance(0.3) ? 0 : dice.between(1, 1100),
           dice.one_of({1, 1, 1, 1, 1, 0, 3}));
  if (select > GPUPRIM_SELECT_BITS) call.args.comparand = integer(dice.one_of({0, 0, 1, -3, 100}));
  if (select == GPUPRIM_SELECT_IN_RANGE) call.args.upper = real(dice.one_of({50.5, 1e9, 1e300}));
  fill_keys(call,
            {dice, dice.one_of({0.0, 0.001, 0.02, 0.1, 0.22, 0.5, 0.9, 0.999, 1.0}), dice.one_of({1, 1, 40, 3000})});
}

void add_random_values(Call& call, Dice& dice, int64_t items, int64_t capacity) {
  if (call.args.select != GPUPRIM_SELECT_BITS && dice.chance(0.4)) {
    call.args.values = call.args.keys;
    call.args.out_values =
        call.image.add(call.args.keys.dtype, {capacity}, dice.between(0, 40), {dice.one_of({1, 1, 2})});
    return;
  }
  const gpuprim_dtype dtype = dice.one_of({GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_F16, GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_I64});
  const int64_t columns = std::min<int64_t>(dice.one_of({1, 1, 1, 2, 3, 4, 33, 1000}), 1 + ((1 << 17) / (items + 1)));
  const auto add_rows = [&](int64_t rows) {
    return call.image.add(dtype, {rows, columns}, dice.one_of({0, 0, 1, 4}),
                          {columns + dice.one_of({0, 0, 0, 1, 4}), 1});
  };
  call.args.values = add_rows(items);
  for (uint8_t& byte : call.image.elements<uint8_t>(call.args.values)) byte = dice.bits();
  call.args.out_values = add_rows(capacity);
}

Call random_call(Dice& dice) {
  Call call;
  const int64_t items = dice.size(small_run() ? 15 : 17);
  const int64_t start = dice.between(0, 50);
  const auto capacity = [&] { return dice.chance(0.8) ? start + items : dice.between(0, items); };
  add_random_keys(call, dice, items);
  call.args.flags = dice.between(0, 7);
  call.args.count = call.image.add_count(start);
  if (dice.chance(0.25)) call.args.length = call.image.add_count(dice.chance(0.2) ? 0 : dice.between(0, items));
  if (dice.chance(0.6)) add_random_values(call, dice, items, capacity());
  if (dice.chance(0.6)) {
    call.args.out_indices = call.image.add(dice.index_dtype(), {capacity()}, dice.between(0, 40));
    const bool wide = gpuprim_dtype_size(call.args.out_indices.dtype) == 8;
    call.args.index_base = dice.one_of<int64_t>({0, 7, wide ? UINT32_MAX - 500 : 1 << 30});
  }
  return call;
}

Call call_for_indices(Dice& dice, int32_t select, gpuprim_dtype dtype, int64_t items, int64_t offset, double density) {
  Call call;
  add_keys(call, select, dtype, items, offset);
  fill_keys(call, {dice, density});
  call.args.out_indices = call.image.add(GPUPRIM_DTYPE_I32, {items});
  call.args.count = call.image.add_count(0);
  return call;
}

using CompactProperties = GpuTest;

TEST_F(CompactProperties, RandomCallsWithRandomPlans) {
  CompactRunner runner(queue());
  for (int seed = 0; seed < (small_run() ? 120 : 700); ++seed) {
    Dice dice(seed);
    const Call call = random_call(dice);
    const bool long_spans = dice.chance(0.3);
    queue().set_option("compact.steps", long_spans ? dice.one_of({"18", "32", "93"}) : dice.one_of({"auto", "3", "4"}));
    queue().set_option("compact.warps", long_spans ? "auto" : dice.one_of({"auto", "1", "3", "7", "10", "16"}));
    queue().set_option("compact.rounds", long_spans ? dice.one_of({"2", "5", "12"}) : "auto");
    dice.force(queue(), "compact.share_bits", {"0", "1", "3"});
    dice.force(queue(), "compact.realign", {"false", "true"});
    dice.force(queue(), "compact.read_once", {"false", "true"});
    queue().set_option("compact.stream", dice.one_of({"false", "true"}));
    queue().set_option("compact.stream_blocks", dice.one_of({"auto", "2"}));
    dice.force(queue(), "compact.prefetch", {"0", "1", "3"});
    dice.force(queue(), "compact.max_tiles", {"2", "7", "65536"});
    dice.force(queue(), "portable", {"false", "true"});
    dice.force(queue(), "pdl", {"false", "true"});
    ASSERT_TRUE(runner.matches_host(call.image, call.args)) << "seed " << seed;
  }
}

TEST_F(CompactProperties, EveryEdgeOfVectorChunkSpanTileAndSlab) {
  queue().set_option("compact.steps", "8");
  queue().set_option("compact.warps", "2");
  queue().set_option("compact.max_tiles", "2");
  CompactRunner runner(queue());
  Dice dice(1);
  const std::vector<std::pair<int32_t, gpuprim_dtype>> selectors{
      {GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_U8},      {GPUPRIM_SELECT_BITS, GPUPRIM_DTYPE_U8},
      {GPUPRIM_SELECT_NOT_EQUAL, GPUPRIM_DTYPE_U8},  {GPUPRIM_SELECT_NOT_EQUAL, GPUPRIM_DTYPE_F16},
      {GPUPRIM_SELECT_NOT_EQUAL, GPUPRIM_DTYPE_F32}, {GPUPRIM_SELECT_NOT_EQUAL, GPUPRIM_DTYPE_I64}};
  for (const auto& [select, dtype] : selectors) {
    for (const int64_t edge : {16, 128, 1024, 2048, 4096, 8192}) {
      for (const int64_t items : {edge - 1, edge, edge + 1}) {
        // Everything is selected, the poison around the keys too, so an item too many or too few shows.
        const int64_t offset = items == edge ? 0 : dice.between(0, 1);
        const Call call = call_for_indices(dice, select, dtype, items, offset, 1);
        ASSERT_TRUE(runner.matches_host(call.image, call.args)) << select << " " << dtype << " " << items;
      }
    }
  }
}

TEST_F(CompactProperties, FiltersAtEveryEdgeOfRunRoundSpanTileAndSlab) {
  queue().set_option("compact.rounds", "2");
  queue().set_option("compact.warps", "2");
  queue().set_option("compact.max_tiles", "2");
  CompactRunner runner(queue());
  Dice dice(6);
  for (const gpuprim_dtype dtype : {GPUPRIM_DTYPE_F16, GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_I64}) {
    const int run = compact::filter_run_items(static_cast<int>(gpuprim_dtype_size(dtype)));
    for (const int edge : {2, run, 32 * run, 64 * run, 128 * run, 256 * run}) {
      for (const int items : {edge - 1, edge, edge + 1}) {
        const int64_t offset = dice.chance(0.5) ? 0 : dice.between(1, 70);
        Call call =
            call_for_indices(dice, GPUPRIM_SELECT_NOT_EQUAL, dtype, items, offset, dice.one_of({0.03, 0.5, 1.0}));
        call.args.values = call.args.keys;
        call.args.out_values = call.image.add(dtype, {items}, dice.between(0, 40));
        ASSERT_TRUE(runner.matches_host(call.image, call.args)) << dtype << " " << items;
        ASSERT_THAT(queue().plan(), testing::HasSubstr("kernel=filter"));
      }
    }
  }
}

TEST_F(CompactProperties, FiltersRoundsThatAreSparseAndDenseByTurns) {
  queue().set_option("compact.rounds", "6");
  CompactRunner runner(queue());
  Dice dice(7);
  for (const gpuprim_dtype dtype : {GPUPRIM_DTYPE_F16, GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_I64}) {
    for (const Pattern& pattern :
         {Pattern{dice, 0.01}, Pattern{dice, 0.04}, Pattern{dice, 0.05, 20}, Pattern{dice, 0.5, 700}}) {
      constexpr int64_t kItems = 30'000;
      Call call = call_for_indices(dice, GPUPRIM_SELECT_NOT_EQUAL, dtype, kItems, dice.between(0, 9), 0);
      fill_keys(call, pattern);
      call.args.values = call.args.keys;
      call.args.out_values = call.image.add(dtype, {kItems});
      ASSERT_TRUE(runner.matches_host(call.image, call.args)) << dtype << " " << pattern.density;
    }
  }
}

Call call_for_values(Dice& dice, gpuprim_dtype dtype, int64_t items, const Pattern& pattern) {
  Call call;
  add_keys(call, GPUPRIM_SELECT_NOT_EQUAL, dtype, items, dice.between(0, 9));
  fill_keys(call, pattern);
  call.args.values = call.args.keys;
  call.args.out_values = call.image.add(dtype, {items});
  call.args.count = call.image.add_count(0);
  return call;
}

TEST_F(CompactProperties, StreamsTilesThatAreSparseAndDenseByTurns) {
  queue().set_option("compact.stream", "true");
  queue().set_option("compact.warps", "3");
  CompactRunner runner(queue());
  for (int seed = 0; seed < (small_run() ? 12 : 60); ++seed) {
    Dice dice(seed);
    const gpuprim_dtype dtype = dice.one_of({GPUPRIM_DTYPE_F32, GPUPRIM_DTYPE_I64});
    const int64_t items = dice.between(1, small_run() ? 100'000 : 300'000);
    Call call = call_for_values(dice, dtype, items, {dice, dice.one_of({0.02, 0.25}), dice.one_of({1, 700})});
    call.args.flags = dice.one_of({0, GPUPRIM_COMPACT_APPEND});
    call.args.count = call.image.add_count(dice.between(0, 50));
    if (dice.chance(0.3)) call.args.out_values.shape[0] = dice.between(0, items / 10);
    if (dice.chance(0.3)) call.args.length = call.image.add_count(dice.between(0, items));
    if (dice.chance(0.3)) call.args.out_indices = call.image.add(dice.index_dtype(), {items});
    queue().set_option("compact.rounds", dice.one_of({"1", "3"}));
    queue().set_option("compact.stream_blocks", dice.one_of({"1", "2", "7", "auto"}));
    ASSERT_TRUE(runner.matches_host(call.image, call.args)) << "seed " << seed;
  }
}

TEST_F(CompactProperties, StreamsWhileAnotherStreamHoldsTheGpu) {
  if (small_run()) GTEST_SKIP() << "sanitizers run one kernel at a time";
  queue().set_option("compact.stream", "true");
  Dice dice(9);
  const Call call = call_for_values(dice, GPUPRIM_DTYPE_F32, 1 << 21, {dice, 0.1, 700});
  EXPECT_TRUE(CompactRunner(queue()).matches_host_beside_a_hog(call.image, call.args));
}

TEST_F(CompactProperties, RealignsRowsOfEveryLengthAndAlignment) {
  queue().set_option("compact.realign", "true");
  CompactRunner runner(queue());
  Dice dice(5);
  for (int64_t bytes = 64; bytes <= 97; ++bytes) {
    constexpr int64_t kItems = 300;
    Call call = call_for_indices(dice, GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_U8, kItems, 0, 0.7);
    const auto add_rows = [&] {
      return call.image.add(GPUPRIM_DTYPE_U8, {kItems, bytes}, dice.between(0, 15), {bytes + dice.between(0, 2), 1});
    };
    call.args.values = add_rows();
    for (uint8_t& byte : call.image.elements<uint8_t>(call.args.values)) byte = dice.bits();
    call.args.out_values = add_rows();
    ASSERT_TRUE(runner.matches_host(call.image, call.args)) << bytes;
  }
}

TEST_F(CompactProperties, LooksBackOverManyWindowsInLaunchesOfChangingSize) {
  queue().set_option("compact.warps", "1");
  queue().set_option("compact.steps", "4");
  CompactRunner runner(queue());
  Dice dice(2);
  for (const int64_t tiles : {small_run() ? 200 : 3000, 2, 100, 1, 150}) {
    const Call call = call_for_indices(dice, GPUPRIM_SELECT_BITS, GPUPRIM_DTYPE_U8, tiles * 1024, 0, 0.3);
    ASSERT_TRUE(runner.matches_host(call.image, call.args)) << tiles;
  }
}

TEST_F(CompactProperties, GraphReplaysSeeNewKeysAndLengths) {
  constexpr int64_t kItems = 50'000;
  Dice dice(3);
  Call call = call_for_indices(dice, GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_U8, kItems, 0, 0.5);
  call.args.length = call.image.add_count(0);
  EXPECT_TRUE(CompactRunner(queue()).replays_match_host(call.image, call.args, 20, [&](Image& image) {
    fill_keys(call, {dice, dice.one_of({0.01, 0.5, 1.0})});
    call.image.store(call.args.length, 0, dice.between(0, kItems));
    image = call.image;
  }));
}

TEST_F(CompactProperties, FinishesWhileAnotherStreamHoldsTheGpu) {
  if (small_run()) GTEST_SKIP() << "sanitizers run one kernel at a time";
  Dice dice(4);
  const Call call = call_for_indices(dice, GPUPRIM_SELECT_FLAGS, GPUPRIM_DTYPE_U8, 1 << 21, 0, 0.5);
  EXPECT_TRUE(CompactRunner(queue()).matches_host_beside_a_hog(call.image, call.args));
}

}  // namespace
}  // namespace gpuprim::test
