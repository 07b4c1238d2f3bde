#include "scan/plan.hpp"

#include <gtest/gtest.h>

#include "scan/chain_limits.hpp"

namespace gpuprim::scan {
namespace {

TEST(ScanPlan, RunsAreOddAndTilesFitASmallCard) {
  constexpr DeviceProperties kSmallCard{.multiprocessors = 28, .shared_bytes_per_block = 99 << 10, .hopper = false};
  for (int64_t items = 1; items < int64_t{1} << 40; items *= 3) {
    for (const bool wide : {false, true}) {
      const Plan plan = make_plan({.items = items, .output = {.wide = wide}}, kSmallCard, {});
      EXPECT_EQ(plan.run_items % 2, 1);
      EXPECT_LE((plan.tile_items * (wide ? 8 : 4)) + kChainSharedBytes, kSmallCard.shared_bytes_per_block);
      EXPECT_LE(plan.slab_items / plan.tile_items, kMaxChainTiles);
      EXPECT_EQ(plan.prefetch_tiles, 0);
    }
  }
}

TEST(ScanPlan, RefusesOptionsThatNeedTooMuchSharedMemory) {
  constexpr DeviceProperties kSmallCard{.shared_bytes_per_block = 99 << 10};
  EXPECT_THROW(make_plan({.output = {.wide = true}}, kSmallCard, {.warps = 16, .run_items = 55}), Error);
}

}  // namespace
}  // namespace gpuprim::scan
