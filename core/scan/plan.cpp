#include "scan/plan.hpp"

#include "scan/chain_limits.hpp"

namespace gpuprim::scan {

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  const int warps = forced.warps.value_or(8);
  const int tile_items = warps * 32 * kSumBytesPerThread / (problem.output.wide ? 8 : 4);
  return {.warps = warps,
          .tile_items = tile_items,
          .slab_items = int64_t{tile_items} * forced.max_tiles.value_or(kMaxChainTiles),
          .prefetch_tiles = device.hopper ? forced.prefetch.value_or(128) : 0,
          .dependent = true};
}

}  // namespace gpuprim::scan
