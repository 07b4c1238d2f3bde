// A running sum in one pass. Each warp holds its items in registers, 32 consecutive ones to a round, so that loads and
// stores coalesce whatever the two arrays' alignments.
#include <algorithm>
#include <gpuprim/dependent_launch.cuh>

#include "runtime/arithmetic.hpp"
#include "scan/kernel.hpp"
#include "scan/prefetch.cuh"
#include "scan/tile_chain.cuh"

namespace gpuprim::scan {
namespace {

template <class Item, class Sum>
struct Slab {
  const Item* input;
  Sum* output;
  int64_t items;
  const Sum* carry;  // The sum of the slabs before, or null.
  Sum* total;        // Or null. May be `carry`.
  bool exclusive;
  int prefetch_tiles;
};

template <class Item, class Sum>
__global__ __launch_bounds__(kMaxWarps * 32, 2) void scan_kernel(Slab<Item, Sum> slab, ChainState<Sum>* state) {
  constexpr int kRounds = kSumBytesPerThread / sizeof(Sum);
  __shared__ typename TileChain<Sum>::Storage storage;
  __shared__ Sum carry;
  const int tile_items = static_cast<int>(blockDim.x) * kRounds;
  const auto items_from = [&](int64_t first) { return static_cast<int>(min(slab.items - first, int64_t{tile_items})); };

  wait_for_previous_kernel();
  allow_next_kernel();
  if (threadIdx.x == 0) {
    const int64_t ahead = (int64_t{blockIdx.x} + slab.prefetch_tiles) * tile_items;
    if (slab.prefetch_tiles != 0 && ahead < slab.items) {
      prefetch_to_l2(slab.input + ahead, items_from(ahead) * sizeof(Item));
    }
    carry = slab.carry != nullptr ? *slab.carry : 0;
  }
  TileChain<Sum> chain(state, storage);
  const int64_t first = (int64_t{blockIdx.x} * tile_items) + (threadIdx.x / 32 * 32 * kRounds) + (threadIdx.x % 32);
  const int reach = items_from(first);

  Sum items[kRounds];
  Sum thread_sum = 0;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    items[round] = round * 32 < reach ? static_cast<Sum>(slab.input[first + (round * 32)]) : 0;
  }
#pragma unroll
  for (const Sum item : items) thread_sum += item;
  const Sum earlier_warps = chain.publish(warp_total(thread_sum));
  const bool last_tile = blockIdx.x == gridDim.x - 1;
  const Prefix<Sum> tiles = chain.look_back(last_tile);

  Sum running = carry + tiles.before + earlier_warps;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    const Prefix<Sum> prefix = warp_prefix(items[round]);
    const Sum sum = running + prefix.before + (slab.exclusive ? 0 : items[round]);
    if (round * 32 < reach) slab.output[first + (round * 32)] = sum;
    running += prefix.total;
  }
  if (last_tile && threadIdx.x == 0 && slab.total != nullptr) *slab.total = carry + tiles.total;
}

template <class Item, class Sum>
void launch_slabs(GpuQueue& queue, const Problem& problem, const Plan& plan) {
  auto* const state = queue.control_words<ChainState<Sum>>();
  auto* const output = static_cast<Sum*>(problem.output.data);
  auto* const carry = problem.items > plan.slab_items ? static_cast<Sum*>(queue.bulk_scratch(sizeof(Sum))) : nullptr;
  Sum* const total = problem.wants_total() ? output + problem.items : nullptr;
  int64_t first = 0;
  do {
    const int64_t items = std::min(problem.items - first, plan.slab_items);
    const Slab<Item, Sum> slab{.input = static_cast<const Item*>(problem.input) + first,
                               .output = output + first,
                               .items = items,
                               .carry = first == 0 ? nullptr : carry,
                               .total = first + items == problem.items ? total : carry,
                               .exclusive = problem.exclusive,
                               .prefetch_tiles = plan.prefetch_tiles};
    const auto tiles = static_cast<unsigned>(std::max<int64_t>(ceil_div(items, plan.tile_items), 1));
    queue.launch(scan_kernel<Item, Sum>,
                 {.grid = tiles, .block = 32U * plan.warps, .dependent = queue.dependent(plan.dependent)}, slab, state);
    first += items;
  } while (first < problem.items);
}

}  // namespace

void launch(GpuQueue& queue, const Problem& problem, const Plan& plan) {
  if (!problem.output.wide) {
    launch_slabs<uint32_t, uint32_t>(queue, problem, plan);
  } else if (problem.input_dtype == Dtype::kI32) {
    launch_slabs<int32_t, uint64_t>(queue, problem, plan);
  } else if (problem.input_dtype == Dtype::kU32) {
    launch_slabs<uint32_t, uint64_t>(queue, problem, plan);
  } else {
    launch_slabs<uint64_t, uint64_t>(queue, problem, plan);
  }
}

}  // namespace gpuprim::scan
