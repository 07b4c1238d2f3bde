#include <algorithm>
#include <map>
#include <numeric>

#include "support/fixtures.hpp"
#include "window.hpp"

namespace gpuprim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<int32_t> counting(size_t count, int32_t first = 0) {
  std::vector<int32_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<uint8_t> random_bytes(std::mt19937_64& random, size_t count) {
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = 1 + random() % 254;  // Neither padding nor poison.
  return bytes;
}

gpuprim_tile_copy_args args_for(const gpuprim_tensor& source, const gpuprim_tensor& destination,
                                const std::vector<int64_t>& origin = {}) {
  gpuprim_tile_copy_args args{sizeof(args), 0, source, destination};
  std::ranges::copy(origin, args.origin);
  return args;
}

using Options = std::map<std::string, std::string>;

// Copies random windows, with each of `variants` in turn, and compares every byte near the destination.
void check_random_windows(const TestQueue& queue, Style style, int count, const std::vector<Options>& variants = {{}}) {
  constexpr int64_t kMargin = 256;
  const int64_t most_bytes = queue.on_host() || small_run() ? 64 << 10 : 512 << 10;
  std::mt19937_64 random(static_cast<int>(style) + variants.size());
  const std::vector<uint8_t> values = random_bytes(random, most_bytes);
  const Buffer source(queue, values);
  const Buffer destination(queue, most_bytes + kMargin);
  for (int i = 0; i < (small_run() ? count / 3 : count); ++i) {
    const Window window = random_window(random, style, most_bytes);
    const Options& options = variants[i % variants.size()];
    for (const auto& [name, value] : options) queue.set_option(name, value);
    const auto args = window.args(source.address(), destination.address());
    destination.fill(Buffer::kPoison);
    const Outcome outcome = call(gpuprim_tile_copy, queue, &args);
    // Rows that happen to merge into one are not for TMA.
    if (style == Style::kAlignedRows && outcome.status == GPUPRIM_ERROR_UNSUPPORTED) {
      queue.set_option("tile_copy.kernel", "auto");
      must(gpuprim_tile_copy, queue, &args);
      ASSERT_THAT(queue.plan(), HasSubstr("rank=1")) << outcome << ' ' << window;
    } else {
      ASSERT_THAT(outcome, Succeeds()) << window;
    }
    std::vector<uint8_t> expected(window.destination.end() * gpuprim_dtype_size(window.dtype) + kMargin,
                                  Buffer::kPoison);
    window.apply(values, expected);
    const auto actual = destination.read<uint8_t>(0, expected.size());
    const size_t wrong = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    ASSERT_EQ(wrong, actual.size()) << window << "; " << queue.plan();
  }
}

std::vector<Options> every_tile_of(const char* kernel) {
  std::vector<Options> variants;
  for (const char* tile : {"auto", "4", "8", "16", "32", "64"}) {
    variants.push_back({{"tile_copy.kernel", kernel}, {"tile_copy.tile", tile}});
  }
  return variants;
}

class TileCopy : public BackEndTest {
 protected:
  // From a source that counts up from 1.
  std::vector<int32_t> copied(const View& source, const std::vector<int64_t>& shape,
                              const std::vector<int64_t>& origin = {}) {
    const Buffer from(queue(), counting(source.end(), 1));
    const Buffer to(queue(), sizeof(int32_t) * std::reduce(shape.begin(), shape.end(), 1, std::multiplies()));
    const auto args =
        args_for(from.view(GPUPRIM_DTYPE_I32, source.shape, source.strides), to.view(GPUPRIM_DTYPE_I32, shape), origin);
    must(gpuprim_tile_copy, queue(), &args);
    return to.read<int32_t>();
  }
};

TEST_P(TileCopy, Crops) { EXPECT_THAT(copied({{3, 4}, {4, 1}}, {2, 2}, {1, 1}), ElementsAre(6, 7, 10, 11)); }

TEST_P(TileCopy, PadsOnEverySide) {
  EXPECT_THAT(copied({{1, 2}, {2, 1}}, {3, 4}, {-1, -1}), ElementsAre(0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0));
}

TEST_P(TileCopy, Transposes) { EXPECT_THAT(copied({{3, 2}, {1, 3}}, {3, 2}), ElementsAre(1, 4, 2, 5, 3, 6)); }

TEST_P(TileCopy, Broadcasts) { EXPECT_THAT(copied({{2, 3}, {1, 0}}, {2, 3}), ElementsAre(1, 1, 1, 2, 2, 2)); }

TEST_P(TileCopy, CopiesAScalar) { EXPECT_THAT(copied({}, {}), ElementsAre(1)); }

TEST_P(TileCopy, FarOriginsAndEmptySourcesGiveZeros) {
  EXPECT_THAT(copied({{2, 3}, {3, 1}}, {2, 3}, {INT64_MAX, 0}), Each(0));
  EXPECT_THAT(copied({{2, 3}, {3, 1}}, {2, 3}, {0, INT64_MIN}), Each(0));
  EXPECT_THAT(copied({{0, 3}, {3, 1}}, {2, 3}), Each(0));
}

TEST_P(TileCopy, EmptyDestinationSucceeds) {
  const auto args = args_for(view_of(0, GPUPRIM_DTYPE_U8, {0, 4}), view_of(0, GPUPRIM_DTYPE_U8, {4, 0}));
  EXPECT_THAT(call(gpuprim_tile_copy, queue(), &args), Succeeds());
}

// An inner coordinate that is not a multiple of 16 bytes kills a TMA kernel.
TEST_P(TileCopy, TileAtAnOddColumn) {
  const Buffer source(queue(), counting(64 * 64));
  const Buffer tile(queue(), sizeof(int32_t) * 32 * 32);
  const auto args = args_for(source.view(GPUPRIM_DTYPE_I32, {64, 64}), tile.view(GPUPRIM_DTYPE_I32, {32, 32}), {0, 1});
  must(gpuprim_tile_copy, queue(), &args);
  const auto values = tile.read<int32_t>();
  for (int i = 0; i < 32 * 32; ++i) ASSERT_EQ(values[i], 64 * (i / 32) + i % 32 + 1);
}

TEST_P(TileCopy, CopiesBetweenColumnsOfOneMatrix) {
  const Buffer matrix(queue(), counting(8));
  const auto columns = [&](int first) {
    return view_of(matrix.address() + 4 * first, GPUPRIM_DTYPE_I32, {2, 2}, {4, 1});
  };
  const auto args = args_for(columns(0), columns(2));
  must(gpuprim_tile_copy, queue(), &args);
  EXPECT_THAT(matrix.read<int32_t>(), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5));
}

TEST_P(TileCopy, RefusesBadArgumentsAndWritesNothing) {
  const Buffer source(queue(), 64);
  const Buffer destination(queue(), 64);
  source.fill(1);
  const auto good = args_for(source.view(GPUPRIM_DTYPE_F32, {4, 4}), destination.view(GPUPRIM_DTYPE_F32, {4, 4}));
  const auto refused = [&](auto change, const char* text) {
    auto args = good;
    change(args);
    EXPECT_THAT(call(gpuprim_tile_copy, queue(), &args), IsRefusedWith(text));
  };
  refused([](auto& args) { args.flags = 2; }, "flags has unknown bits");
  refused([](auto& args) { args.destination.dtype = GPUPRIM_DTYPE_I32; }, "destination.dtype is i32");
  refused([](auto& args) { args.destination.rank = 1; }, "destination.rank is 1");
  refused([&](auto& args) { args.source = source.view(GPUPRIM_DTYPE_F32, {1, 1, 1, 1, 4, 4}); }, "source.rank is 6");
  refused([](auto& args) { args.source.address = args.destination.address + 4; }, "overlaps source");
  refused([&](auto& args) { args.destination = destination.view(GPUPRIM_DTYPE_F32, {4, 4}, {0, 1}); },
          "elements overlap");
  refused([](auto& args) { args.source.address = 0; }, "source");
  EXPECT_THAT(destination.read<uint8_t>(), Each(Buffer::kPoison));
}

TEST_P(TileCopy, GraphReplaysSeeNewData) {
  constexpr int kSide = 128;
  const Buffer source(queue(), sizeof(int32_t) * kSide * kSide);
  const Buffer middle(queue(), source.bytes());
  const Buffer result(queue(), source.bytes());
  const auto transpose = args_for(source.view(GPUPRIM_DTYPE_I32, {kSide, kSide}, {1, kSide}),
                                  middle.view(GPUPRIM_DTYPE_I32, {kSide, kSide}));
  const auto shift = args_for(transpose.destination, result.view(GPUPRIM_DTYPE_I32, {kSide, kSide}), {0, 4});
  const TestGraph graph = queue().capture([&] {
    must(gpuprim_tile_copy, queue(), &transpose);
    must(gpuprim_tile_copy, queue(), &shift);
  });
  for (const int first : {1, 100000, -7}) {
    source.write(counting(kSide * kSide, first));
    must(gpuprim_graph_launch, queue(), graph.get());
    const auto values = result.read<int32_t>();
    for (int i = 0; i < kSide * kSide; ++i) {
      ASSERT_EQ(values[i], i % kSide + 4 < kSide ? first + (i % kSide + 4) * kSide + i / kSide : 0);
    }
  }
}

TEST_P(TileCopy, RandomWindows) { check_random_windows(queue(), Style::kAny, 300); }

GPUPRIM_ON_BOTH_BACK_ENDS(TileCopy);

using TileCopyKernels = GpuTest;

TEST_F(TileCopyKernels, Runs) { check_random_windows(queue(), Style::kRows, 150, every_tile_of("runs")); }

TEST_F(TileCopyKernels, Transpose) {
  check_random_windows(queue(), Style::kTransposed, 150, every_tile_of("transpose"));
}

TEST_F(TileCopyKernels, Interleave) { check_random_windows(queue(), Style::kPixels, 180, every_tile_of("interleave")); }

TEST_F(TileCopyKernels, Records) { check_random_windows(queue(), Style::kRecords, 240, every_tile_of("records")); }

TEST_F(TileCopyKernels, Boxes) {
  for (const Style style : {Style::kAny, Style::kRows, Style::kTransposed}) {
    check_random_windows(queue(), style, 60, {{{"tile_copy.kernel", "boxes"}}});
  }
}

TEST_F(TileCopyKernels, Portable) { check_random_windows(queue(), Style::kAlignedRows, 30, {{{"portable", "true"}}}); }

// Only memcheck can tell: these tensors fill their allocations, which end between two multiples of 16 bytes.
TEST_F(TileCopyKernels, ReadsNothingPastTheSource) {
  constexpr int64_t kRows = 67;
  constexpr int64_t kColumns = 69;
  const Buffer destination(queue(), kRows * kColumns);
  uint64_t source = 0;
  must(gpuprim_allocate, queue(), GPUPRIM_MEMORY_DEVICE, destination.bytes(), &source);
  must(gpuprim_fill, queue(), source, 7, destination.bytes());
  for (const std::string kernel : {"auto", "boxes", "transpose", "interleave"}) {
    queue().set_option("tile_copy.kernel", kernel);
    const auto strides = kernel == "auto" ? std::vector<int64_t>{kColumns, 1} : std::vector<int64_t>{1, kRows};
    destination.fill(0);
    const auto args = args_for(view_of(source, GPUPRIM_DTYPE_U8, {kRows, kColumns}, strides),
                               destination.view(GPUPRIM_DTYPE_U8, {kRows, kColumns}));
    must(gpuprim_tile_copy, queue(), &args);
    EXPECT_THAT(destination.read<uint8_t>(), Each(7)) << kernel;
  }
  must(gpuprim_free, queue(), source);
}

TEST_F(TileCopyKernels, OffsetsPast4GiB) {
  if (small_run()) GTEST_SKIP() << "needs 4 GiB";
  constexpr int64_t kSide = 128;
  constexpr int64_t kStride = (int64_t{1} << 23) + (1 << 17);
  const Buffer wide(queue(), sizeof(int32_t) * kSide * kStride);
  const Buffer dense(queue(), counting(kSide * kSide));
  const Buffer back(queue(), dense.bytes());
  for (const std::string kernel : {"runs", "transpose", "boxes", "tma"}) {
    if (kernel == "tma" && !has_hopper()) continue;
    queue().set_option("tile_copy.kernel", kernel);
    const auto far =
        wide.view(GPUPRIM_DTYPE_I32, {kSide, kSide},
                  kernel == "transpose" ? std::vector<int64_t>{1, kStride} : std::vector<int64_t>{kStride, 1});
    const auto out = args_for(dense.view(GPUPRIM_DTYPE_I32, {kSide, kSide}), far);
    const auto home = args_for(far, back.view(GPUPRIM_DTYPE_I32, {kSide, kSide}));
    wide.fill(0);
    back.fill(0);
    must(gpuprim_tile_copy, queue(), &out);
    must(gpuprim_tile_copy, queue(), &home);
    EXPECT_THAT(wide.read<int32_t>((kSide - 1) * kStride + kSide - 1, 1), ElementsAre(kSide * kSide - 1)) << kernel;
    EXPECT_TRUE(back.read<int32_t>() == counting(kSide * kSide)) << kernel;
  }
}

TEST_F(TileCopyKernels, OneAxisPast2GiB) {
  if (small_run()) GTEST_SKIP() << "needs 4 GiB";
  constexpr int64_t kBytes = (int64_t{1} << 31) + 5;
  const Buffer source(queue(), kBytes);
  const Buffer destination(queue(), kBytes);
  source.write<uint8_t>({1, 2, 3}, kBytes - 3);
  const auto args =
      args_for(source.view(GPUPRIM_DTYPE_U8, {kBytes}), destination.view(GPUPRIM_DTYPE_U8, {kBytes}), {1});
  must(gpuprim_tile_copy, queue(), &args);
  EXPECT_THAT(destination.read<uint8_t>(kBytes - 4, 4), ElementsAre(1, 2, 3, 0));
}

using TileCopyTma = HopperTest;

TEST_F(TileCopyTma, EveryTile) { check_random_windows(queue(), Style::kAlignedRows, 90, every_tile_of("tma")); }

TEST_F(TileCopyTma, EveryStageCountAndCluster) {
  std::vector<Options> variants;
  for (int stages = 1; stages <= 8; ++stages) {
    for (const int cluster : {1, 2, 3, 4, 8}) {
      if (stages * cluster > 48) continue;  // Too much shared memory.
      variants.push_back({{"tile_copy.kernel", "tma"},
                          {"tile_copy.tile", "4"},
                          {"tile_copy.stages", std::to_string(stages)},
                          {"tile_copy.cluster", std::to_string(cluster)}});
    }
  }
  check_random_windows(queue(), Style::kAlignedRows, 114, variants);
}

}  // namespace
}  // namespace gpuprim::test
