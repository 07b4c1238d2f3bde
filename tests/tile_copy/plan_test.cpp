#include "tile_copy/plan.hpp"

#include <gtest/gtest.h>

#include "runtime/error.hpp"
#include "window.hpp"

namespace gpuprim::test {
namespace {

using tile_copy::Kernel;
using tile_copy::Layout;
using tile_copy::make_plan;
using tile_copy::Plan;

Layout layout_of(const Window& window) {
  return Layout::of(tile_copy::Problem::checked(window.args(uint64_t{1} << 44, uint64_t{1} << 45)));
}

// Into a row-major destination of the source's shape.
Layout made_contiguous(gpuprim_dtype dtype, const View& source, std::vector<int64_t> origin = {}) {
  origin.resize(source.shape.size());
  return layout_of({dtype, source, {source.shape}, origin});
}

Kernel kernel_for(gpuprim_dtype dtype, const View& source, const DeviceProperties& device = {}) {
  return make_plan(made_contiguous(dtype, source), device).kernel;
}

TEST(TileLayout, MergesAxesThatContinueEachOtherInBothTensors) {
  const Layout layout = made_contiguous(GPUPRIM_DTYPE_F32, {{7, 3, 1, 5}, {100, 5, 9, 1}}, {0, -1});
  ASSERT_EQ(layout.rank, 2);
  EXPECT_EQ(layout.axes[0].size, 15);
  EXPECT_EQ(layout.axes[0].first, 5);
  EXPECT_EQ(layout.axes[1].source_stride, 400);
}

TEST(TileLayout, KeepsAPaddedInnerAxisApart) {
  EXPECT_EQ(made_contiguous(GPUPRIM_DTYPE_F32, {{3, 5}, {5, 1}}, {0, -1}).rank, 2);
}

TEST(TileLayout, WidensAsFarAsSizeAddressesStridesAndEdgesAllow) {
  const auto word = [](const View& source, int64_t origin = 0) {
    return made_contiguous(GPUPRIM_DTYPE_U8, source, {0, origin}).widened().element_bytes;
  };
  EXPECT_EQ(word({{4, 32}, {64, 1}}), 16);
  EXPECT_EQ(word({{4, 24}, {64, 1}}), 8);
  EXPECT_EQ(word({{4, 32}, {68, 1}}), 4);
  EXPECT_EQ(word({{4, 32}, {64, 1}, 2}), 2);
  EXPECT_EQ(word({{4, 32}, {64, 1}, 1}, -1), 1);
}

TEST(TilePlan, ChoosesTheKernelByLayout) {
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{4095, 4095}, {4097, 1}}), Kernel::kRuns);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{4095, 4095}, {1, 4095}}), Kernel::kTranspose);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{3, 500000}, {1, 3}}), Kernel::kInterleave);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{500000, 3}, {1, 500000}}), Kernel::kInterleave);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{300, 500}, {1, 300}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{50000, 17, 17}, {289, 1, 17}}), Kernel::kRecords);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{50000}, {2}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{50000, 8, 8}, {64, 1, 8}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{50000, 3}, {4, 1}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{500000, 17}, {18, 1}}), Kernel::kRecords);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_F64, {{4096, 4096}, {1, 4096}}), Kernel::kBoxes);
}

TEST(TilePlan, UsesTmaForLargeCopiesOfWholeCacheLines) {
  const View aligned{{8192, 8192}, {8256, 1}};
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, aligned), Kernel::kTma);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, aligned, {.hopper = false}), Kernel::kRuns);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{8192, 8192}, {8200, 1}}), Kernel::kRuns);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_BF16, {{512, 8192}, {8256, 1}}), Kernel::kRuns);
}

TEST(TilePlan, OnlyBoxesTakeWhatOverflows32Bits) {
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{int64_t{1} << 31}, {1}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{1 << 20, 1 << 15}, {(1 << 15) + 1, 1}}), Kernel::kBoxes);
  EXPECT_EQ(kernel_for(GPUPRIM_DTYPE_U8, {{3, 1 << 29}, {1, 3}}), Kernel::kBoxes);
}

TEST(TilePlan, RefusesAForcedKernelThatCannotCopy) {
  const Layout aligned = made_contiguous(GPUPRIM_DTYPE_U8, {{64, 64}, {128, 1}});
  EXPECT_NO_THROW(make_plan(aligned, {}, {Kernel::kTma}));
  EXPECT_THROW(make_plan(aligned, {.hopper = false}, {Kernel::kTma}), Error);
  EXPECT_THROW(make_plan(aligned, {}, {.kernel = Kernel::kTma, .tile_bytes = 64 << 10, .stages = 4}), Error);
  EXPECT_THROW(make_plan(aligned, {}, {Kernel::kTranspose}), Error);
  EXPECT_THROW(make_plan(aligned, {}, {Kernel::kInterleave}), Error);
  EXPECT_THROW(make_plan(made_contiguous(GPUPRIM_DTYPE_U8, {{64}, {5000}}), {}, {Kernel::kRecords}), Error);
  EXPECT_THROW(make_plan(made_contiguous(GPUPRIM_DTYPE_U8, {{64, 64}, {1, 64}}), {}, {Kernel::kRuns}), Error);
  // TMA would store past the end of each row.
  EXPECT_THROW(
      make_plan(layout_of({GPUPRIM_DTYPE_U8, {{4, 60}, {128, 1}}, {{4, 60}, {64, 1}}, {0, 0}}), {}, {Kernel::kTma}),
      Error);
}

TEST(TilePlan, BoxesAreLongOnBothSides) {
  const Plan plan =
      make_plan(made_contiguous(GPUPRIM_DTYPE_F32, {{8, 8, 8, 8, 8}, {1, 8, 64, 512, 4096}}), {}, {Kernel::kBoxes});
  EXPECT_EQ(plan.tile, (std::array{8, 8, 1, 8, 8}));
}

TEST(TilePlan, TilesFitTheirBlocks) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; ++i) {
    const bool pixels = i % 2 == 0;
    const Window window = random_window(random, pixels ? Style::kPixels : Style::kTransposed, 1 << 24);
    const Layout layout = layout_of(window);
    const Plan plan = make_plan(
        layout, {}, {pixels ? Kernel::kInterleave : Kernel::kTranspose, tile_copy::kSmallestTileBytes << i % 5});
    const int vector = kVectorBytes / layout.element_bytes;
    ASSERT_LE(plan.threads, tile_copy::kMaxThreads) << window;
    ASSERT_GT(plan.tile[0], plan.overlap) << window;
    if (pixels) {
      const auto packing = tile_copy::packing_of(layout);
      ASSERT_EQ(plan.tile[packing->pixel_axis] % vector, 0) << window;
      ASSERT_LT(plan.tile[packing->pixel_axis] * packing->pixel_bytes, plan.tile_bytes) << window;
    } else {
      const int lines = plan.tile[tile_copy::transposed_axis(layout)];
      ASSERT_EQ(plan.tile[0] * lines * layout.element_bytes, plan.tile_bytes) << window;
      ASSERT_EQ(plan.tile[0] % vector, 0) << window;
      ASSERT_EQ(lines % vector, 0) << window;
    }
  }
}

TEST(TilePlan, RecordsFitTheirBuffers) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; ++i) {
    const Window window = random_window(random, Style::kRecords, 1 << 19);
    const Plan plan = make_plan(layout_of(window), {}, {Kernel::kRecords, tile_copy::kSmallestTileBytes << i % 5});
    const int axis = tile_copy::records_of(plan.layout)->axis;
    const tile_copy::Axis& list = plan.layout.axes[axis];
    ASSERT_LE(plan.threads, tile_copy::kMaxThreads) << window;
    ASSERT_LE(plan.tile[axis] * std::max(list.source_stride, list.destination_stride) + kVectorBytes, plan.tile_bytes)
        << window;
  }
}

}  // namespace
}  // namespace gpuprim::test
