#include "scan/plan.hpp"

#include <algorithm>

#include "runtime/arithmetic.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::scan {

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  constexpr int kLeastRunItems = 5;
  constexpr int kMostRunBytes = 172;  // Five blocks fill a Hopper multiprocessor's shared memory.
  constexpr int kPrefetchTiles = 64;
  const int warps = forced.warps.value_or(8);
  const int sum_bytes = problem.output.wide ? 8 : 4;
  const int64_t one_block_each = ceil_div(problem.items, device.multiprocessors * warps * 32);
  const int run_items =
      forced.run_items.value_or(std::clamp<int64_t>(one_block_each, kLeastRunItems, kMostRunBytes / sum_bytes)) | 1;
  const int tile_items = warps * 32 * run_items;
  require_supported(tile_items * sum_bytes <= device.shared_bytes_per_block - kChainSharedBytes, "scan.warps=", warps,
                    " with scan.run_items=", run_items, " needs too much shared memory; lower one of them");
  // Blocks that all run at once have nobody to fetch for.
  const bool several_waves =
      problem.items * sum_bytes > int64_t{device.multiprocessors} * device.shared_bytes_per_multiprocessor;
  return {.warps = warps,
          .run_items = run_items,
          .tile_items = tile_items,
          .slab_items = int64_t{tile_items} * forced.max_tiles.value_or(kMaxChainTiles),
          .prefetch_tiles = device.hopper ? forced.prefetch.value_or(several_waves ? kPrefetchTiles : 0) : 0};
}

}  // namespace gpuprim::scan
