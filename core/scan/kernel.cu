// A running sum in one pass. A warp's items wait in shared memory, where each lane sums a run of them alone, so that
// the lanes need only one scan between them. Runs have an odd length, which keeps the lanes in different banks.
#include <algorithm>
#include <gpuprim/async_copy.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "runtime/arithmetic.hpp"
#include "runtime/prefetch.cuh"
#include "scan/caching.cuh"
#include "scan/kernel.hpp"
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
  int run_items;
  int prefetch_tiles;
};

// Each item goes to the start of its sum's place.
template <class Item, class Sum>
__device__ void load(const Item* input, int items, Sum* places) {
  constexpr int kPerVector = 16 / sizeof(Item);
  const int lane = static_cast<int>(threadIdx.x % 32);
  const bool alike = sizeof(Item) == sizeof(Sum) && reinterpret_cast<uintptr_t>(input) % 16 == 0;
  const int in_vectors = alike ? items / kPerVector * kPerVector : 0;
#pragma unroll 4
  for (int i = lane * kPerVector; i < in_vectors; i += 32 * kPerVector) copy_async<16>(places + i, input + i);
#pragma unroll 4
  for (int i = in_vectors + lane; i < items; i += 32) copy_async<sizeof(Item)>(places + i, input + i);
  commit_copies();
  wait_for_copies();
  __syncwarp();
}

template <class Item, class Sum>
__global__ __launch_bounds__(kMaxWarps * 32, 3) void scan_kernel(Slab<Item, Sum> slab, ChainState<Sum>* state) {
  extern __shared__ uint4 memory[];
  __shared__ typename TileChain<Sum>::Storage storage;
  __shared__ Sum carry;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int tile_items = static_cast<int>(blockDim.x) * slab.run_items;
  const auto items_from = [&](int64_t first, int most) {
    return static_cast<int>(max(min(slab.items - first, int64_t{most}), int64_t{0}));
  };
  const int first_in_tile = static_cast<int>(threadIdx.x / 32) * 32 * slab.run_items;
  const int64_t first = (int64_t{blockIdx.x} * tile_items) + first_in_tile;
  const int items = items_from(first, 32 * slab.run_items);
  Sum* const places = reinterpret_cast<Sum*>(memory) + first_in_tile;
  Sum* const run = places + (lane * slab.run_items);
  const int run_items = min(items - (lane * slab.run_items), slab.run_items);
  const auto item = [&](int i) { return static_cast<Sum>(static_cast<Item>(run[i])); };

  wait_for_previous_kernel();
  allow_next_kernel();
  TileChain<Sum> chain(state, storage);
  if (threadIdx.x == 0) {
    const int64_t ahead = (int64_t{blockIdx.x} + slab.prefetch_tiles) * tile_items;
    if (slab.prefetch_tiles != 0) prefetch_to_l2(slab.input + ahead, items_from(ahead, tile_items) * sizeof(Item));
    carry = slab.carry != nullptr ? *slab.carry : 0;
  }
  load(slab.input + first, items, places);

  Sum sum = 0;
#pragma unroll 8
  for (int i = 0; i < run_items; ++i) sum += item(i);
  const Prefix<Sum> runs = warp_prefix(sum);
  sum = chain.publish(runs.total) + runs.before;

  // Earlier tiles publish meanwhile.
#pragma unroll 8
  for (int i = 0; i < run_items; ++i) {
    const Sum own = item(i);
    run[i] = slab.exclusive ? sum : sum + own;
    sum += own;
  }
  __syncwarp();
  const bool last_tile = blockIdx.x == gridDim.x - 1;
  const Prefix<Sum> tiles = chain.look_back(last_tile);
  const Sum start = carry + tiles.before;
  Sum* const output = slab.output + first;
#pragma unroll 8
  for (int i = lane; i < items; i += 32) store_streaming(output + i, start + places[i]);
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
                               .run_items = plan.run_items,
                               .prefetch_tiles = plan.prefetch_tiles};
    const auto tiles = static_cast<unsigned>(std::max<int64_t>(ceil_div(items, plan.tile_items), 1));
    queue.launch(scan_kernel<Item, Sum>,
                 {.grid = tiles,
                  .block = 32U * plan.warps,
                  .shared_bytes = plan.tile_items * sizeof(Sum),
                  .dependent = queue.dependent(true)},
                 slab, state);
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
