#include "compact/compact.hpp"

#include <array>

#include "compact/launch.hpp"
#include "runtime/dispatch.hpp"
#include "scan/chain_limits.hpp"

namespace gpuprim::compact {
namespace {

constexpr std::array kKernelNames{"gather", "filter", "stream"};

const FaultSource kSource{"gpuprim_compact"};
const Option kFilter{"compact.read_once", "Read values that are also the keys once, where possible", {"false", "true"}};
const Option kStream{
    "compact.stream", "Have a block that reads 4- or 8-byte values once take tile after tile", {"false", "true"}};
const Option kStreamBlocks{"compact.stream_blocks", "The most blocks that take tile after tile", 1, kMaxChainTiles};
const Option kWarps{"compact.warps", "Warps in a block", 1, kMaxWarps};
const Option kSteps{"compact.steps", "Runs of 256 items that a gathering warp takes", 1, kMaxChunks * kChunkSteps};
const Option kRounds{"compact.rounds", "Runs of items that a filtering lane takes", 1, kMaxRounds};
const Option kShareBits{"compact.share_bits", "2^this warps share the copying of the same rows", 0, kMaxShareBits};
const Option kRealign{"compact.realign", "Copy rows of over 64 bytes in realigned vectors", {"false", "true"}};
const Option kPrefetch{"compact.prefetch", "The tile that a block prefetches on Hopper: 1 is its own, 0 none", 0, 4096};
const Option kMaxTiles{"compact.max_tiles", "The most tiles in one launch", 1, kMaxChainTiles};

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const OptionValues& options = queue.options();
  const Plan plan = make_plan(problem, queue.properties(),
                              {.filter = options.get(kFilter),
                               .stream = options.get(kStream),
                               .stream_blocks = options.get(kStreamBlocks),
                               .warps = options.get(kWarps),
                               .steps = options.get(kSteps),
                               .rounds = options.get(kRounds),
                               .share_bits = options.get(kShareBits),
                               .realign = options.get(kRealign),
                               .prefetch = options.get(kPrefetch),
                               .max_tiles = options.get(kMaxTiles)});
  launch(queue, problem, plan, queue.fault_word(kSource));
  queue.plan().set({{"kernel", kKernelNames.at(static_cast<size_t>(plan.kernel))},
                    {"warps", plan.warps},
                    {"span_items", plan.layout.span_items},
                    {"share_bits", plan.layout.share_bits},
                    {"realign", plan.layout.realign ? "true" : "false"},
                    {"prefetch", plan.layout.prefetch_tile}});
}

}  // namespace

void run(Queue& queue, const gpuprim_compact_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::compact
