#include "scan/scan.hpp"

#include "runtime/dispatch.hpp"
#include "scan/chain_limits.hpp"
#include "scan/kernel.hpp"

namespace gpuprim::scan {
namespace {

const FaultSource kSource{"gpuprim_scan"};
const Option kWarps{"scan.warps", "Warps in a block", 1, kMaxWarps};
const Option kRunItems{"scan.run_items", "Items that a thread sums alone, rounded up to an odd number", 1,
                       kMaxRunItems};
const Option kMaxTiles{"scan.max_tiles", "The most blocks in one launch", 1, kMaxChainTiles};
const Option kPrefetch{"scan.prefetch", "How many tiles ahead a block prefetches, on Hopper; 0 for none", 0, 4096};

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const OptionValues& options = queue.options();
  const Plan plan = make_plan(problem, queue.properties(),
                              {.warps = options.get(kWarps),
                               .run_items = options.get(kRunItems),
                               .max_tiles = options.get(kMaxTiles),
                               .prefetch = options.get(kPrefetch)});
  launch(queue, problem, plan);
  queue.plan().set(
      {{"kernel", "scan"}, {"warps", plan.warps}, {"run_items", plan.run_items}, {"prefetch", plan.prefetch_tiles}});
}

}  // namespace

void run(Queue& queue, const gpuprim_scan_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::scan
