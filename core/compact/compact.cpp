#include "compact/compact.hpp"

#include "compact/kernel.hpp"
#include "runtime/dispatch.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::compact {
namespace {

const FaultSource kSource{"gpuprim_compact"};
const Option kWarps{"compact.warps", "Warps in a block", 1, kMaxWarps};
const Option kChunks{"compact.chunks", "Runs of 1,024 items that a warp takes", 1, kMaxChunks};
const Option kShareBits{"compact.share_bits", "2^this warps share the copying of the same rows", 0, kMaxShareBits};
const Option kHold{"compact.hold", "Keep values that are also the keys in shared memory", {"false", "true"}};
const Option kPrefetch{"compact.prefetch", "How many tiles ahead a block prefetches, on Hopper; 0 for none", 0, 4096};
const Option kMaxTiles{"compact.max_tiles", "The most blocks in one launch", 1, kMaxChainTiles};
const Option kOwn{"compact.own", "", 0, 65536};
const Option kValues{"compact.values", "", 0, 1024};

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const OptionValues& options = queue.options();
  const Plan plan = make_plan(problem, queue.properties(),
                              {.warps = options.get(kWarps),
                               .chunks = options.get(kChunks),
                               .share_bits = options.get(kShareBits),
                               .hold = options.get(kHold),
                               .prefetch = options.get(kPrefetch),
                               .max_tiles = options.get(kMaxTiles),
                               .own = options.get(kOwn),
                               .values = options.get(kValues)});
  launch(queue, problem, plan, queue.fault_word(kSource));
  queue.plan().set({{"kernel", "compact"},
                    {"warps", plan.warps},
                    {"chunks", plan.layout.span_items / kChunkItems},
                    {"share_bits", plan.layout.share_bits},
                    {"hold", plan.layout.hold ? "true" : "false"},
                    {"prefetch", plan.layout.prefetch_tiles}});
}

}  // namespace

void run(Queue& queue, const gpuprim_compact_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::compact
