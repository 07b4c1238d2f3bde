// Ordered compaction in one pass. Each warp reduces its keys to a bit mask, the block publishes one count and learns
// where its output starts, and each warp then turns its mask into lists of items, which it writes out.
#include <algorithm>
#include <gpuprim/compact.cuh>
#include <gpuprim/dependent_launch.cuh>

#include "compact/emitter.cuh"
#include "compact/kernel.hpp"
#include "compact/mask_builder.cuh"
#include "compact/mask_reader.cuh"
#include "scan/prefetch.cuh"
#include "scan/tile_chain.cuh"

namespace gpuprim::compact {
namespace {

// Numbers its items from 0, which is an aligned key. The pointers and the base all refer to that item.
struct Slab {
  const std::byte* keys;
  int64_t key_stride;
  KeyTest test;
  Length length;
  int64_t origin;  // The caller's number for item 0, which may be negative.
  int begin;
  int end;  // Unless the length is shorter.
  Layout layout;
  IntegerArray indices;
  uint64_t index_base;
  Rows rows;
  Count count;
  FaultWord faults;

  __device__ int read_end() const {
    if (length.variable == nullptr) return end;
    const int64_t items = length.read(faults, origin <= 0 && blockIdx.x == 0 && threadIdx.x == 0);
    return static_cast<int>(max(min(items - origin, int64_t{end}), int64_t{0}));
  }

  __device__ static unsigned warp_number(unsigned tile, unsigned warp) { return (tile * (blockDim.x / 32)) + warp; }

  __device__ int span_start(unsigned tile, unsigned warp) const {
    return static_cast<int>(warp_number(tile, warp) >> layout.share_bits) * layout.span_items;
  }

  // How many items of the span that starts at `start` come before `item`.
  __device__ int items_before(int item, int start) const { return max(min(item - start, layout.span_items), 0); }

  template <class Selector>
  __device__ const typename Selector::Key* key_of(unsigned item) const {
    return reinterpret_cast<const typename Selector::Key*>(keys) + (item / Selector::kItemsPerKey);
  }
};

// Blocks finish in order and so tend to move in step. Fetching for a later block keeps memory busy while they all wait.
template <class Selector>
__device__ void prefetch_keys(const Slab& slab, int end) {
  const unsigned tile = blockIdx.x + slab.layout.prefetch_tiles;
  if (tile >= gridDim.x) return;
  const int first = slab.span_start(tile, 0);
  const int items = min(slab.span_start(tile + 1, 0), end) - first;
  if (items <= 0 || first < slab.begin) return;
  prefetch_to_l2(slab.key_of<Selector>(first),
                 unsigned(items) / Selector::kItemsPerKey * sizeof(typename Selector::Key));
}

template <class Selector>
__global__ __launch_bounds__(kMaxWarps * 32,
                             kResidentWarps / kMaxWarps) void compact_kernel(const __grid_constant__ Slab slab,
                                                                             ChainState<uint32_t>* state) {
  using Key = typename Selector::Key;
  extern __shared__ uint4 warp_memory[];
  __shared__ TileChain<uint32_t>::Storage storage;
  __shared__ int64_t count_before;
  const Layout& layout = slab.layout;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const unsigned warp = __shfl_sync(~0U, threadIdx.x / 32, 0);  // Tells the compiler that it is uniform.
  std::byte* const memory = reinterpret_cast<std::byte*>(warp_memory) + (warp * layout.warp_shared_bytes);
  auto* const list = reinterpret_cast<uint16_t*>(memory);
  auto* const mask = reinterpret_cast<unsigned*>(memory + kListBytes);
  auto* const held = reinterpret_cast<Key*>(mask + (unsigned(layout.span_items) / 32));
  const int first = slab.span_start(blockIdx.x, warp);

  wait_for_previous_kernel();
  allow_next_kernel();
  const int slab_end = slab.read_end();
  if (blockIdx.x != 0 && slab.span_start(blockIdx.x, 0) >= slab_end) return;
  const bool last_tile = slab.span_start(blockIdx.x + 1, 0) >= slab_end || blockIdx.x == gridDim.x - 1;
  TileChain<uint32_t> chain(state, storage);
  if (layout.prefetch_tiles != 0 && threadIdx.x == 0) prefetch_keys<Selector>(slab, slab_end);
  // The last tile overwrites the count once every other has published, and so has read it.
  if (threadIdx.x == 0) count_before = slab.count.start();

  const int end = slab.items_before(slab_end, first);
  const int begin = min(slab.items_before(slab.begin, first), end);
  if (layout.prefetch_own != 0 && lane == 0 && begin == 0) {
    prefetch_to_l2(slab.key_of<Selector>(first),
                   min(unsigned(end / Selector::kItemsPerKey * sizeof(Key)), unsigned(layout.prefetch_own)));
  }
  MaskBuilder<Selector> builder{slab.key_of<Selector>(first), begin, end, slab.test, mask, held, layout.hold, lane};
  const bool strided = Selector::kItemsPerKey == 1 && slab.key_stride != 1;
  if (strided) builder.keys = slab.key_of<Selector>(0) + (first * slab.key_stride);
  const unsigned selected = warp_total(strided ? builder.from_strided(slab.key_stride) : builder.from_contiguous());

  // Of the warps that share a span only the last counts it, so all find the same position.
  const unsigned last_share = (1U << layout.share_bits) - 1;
  const unsigned share = Slab::warp_number(blockIdx.x, warp) & last_share;
  const unsigned earlier_warps = chain.publish(share == last_share ? selected : 0);

  const bool writes = selected != 0 && (slab.indices.size | slab.rows.capacity) != 0 && Count::usable(count_before);
  const std::byte* const values =
      layout.hold ? reinterpret_cast<std::byte*>(held) : slab.rows.input + (first * slab.rows.input_pitch);
  MaskReader reader(mask, writes ? ceil_div(unsigned(end), kChunkItems) : 0, selected, list);
  // Gathering is a chain of short loads. Where it would touch most sectors anyway, they are fetched ahead in bulk.
  const auto pitch = static_cast<unsigned>(slab.rows.input_pitch);
  int fetched = layout.prefetch_values != 0 && selected * 32 >= end * pitch ? begin : end;
  const auto next_list = [&] {
    const int listed = reader.refill();
    if (fetched < end) {
      const int until = min(static_cast<int>(reader.chunks_read() + layout.prefetch_values - 1) * kChunkItems, end);
      if (lane == 0 && until > fetched) prefetch_to_l2(values + (fetched * pitch), (until - fetched) * pitch);
      fetched = max(until, fetched);
    }
    return listed;
  };

  // The first list needs no position, and making it gives earlier tiles time to publish.
  int listed = next_list();
  const Prefix<uint32_t> tiles = chain.look_back(last_tile);
  if (last_tile && threadIdx.x == 0) slab.count.finish(count_before, tiles.total, slab.faults);
  if (!writes) return;

  const Emitter emitter{slab.indices, slab.rows, layout, slab.index_base + first, values, list, share, lane};
  for (int64_t position = count_before + tiles.before + earlier_warps;; listed = next_list()) {
    emitter.write(position, listed);
    if (reader.done()) return;
    position += listed;
  }
}

auto kernel_for(const Selection& selection) {
  if (selection.select == Select::kBits) return compact_kernel<BitSelector>;
  if (selection.select == Select::kFlags) return compact_kernel<FlagSelector>;
  switch (size_of(selection.dtype)) {
    case 1:
      return compact_kernel<KeySelector<uint8_t>>;
    case 2:
      return compact_kernel<KeySelector<uint16_t>>;
    case 4:
      return compact_kernel<KeySelector<uint32_t>>;
    default:
      return compact_kernel<KeySelector<uint64_t>>;
  }
}

const std::byte* key_address(const Selection& selection, int64_t item) {
  const int64_t offset = selection.select == Select::kBits ? (selection.bit_offset + item) / 8
                                                           : item * selection.stride * size_of(selection.dtype);
  return static_cast<const std::byte*>(selection.keys) + offset;
}

Slab slab_from(int64_t origin, const Problem& problem, const Plan& plan, FaultWord faults) {
  const int64_t left = problem.length.bound - origin;
  Slab slab{.keys = key_address(problem.selection, origin),
            .key_stride = problem.selection.stride,
            .test = KeyTest::of(problem.selection),
            .length = problem.length,
            .origin = origin,
            .begin = static_cast<int>(std::max<int64_t>(-origin, 0)),
            .end = static_cast<int>(std::min(left, plan.slab_items)),
            .layout = plan.layout,
            .indices = problem.indices,
            .index_base = static_cast<uint64_t>(problem.index_base) + origin,
            .rows = problem.rows,
            .count = problem.count,
            .faults = faults};
  slab.rows.input += origin * problem.rows.input_pitch;
  if (origin > 0) slab.count.append = true;
  if (left > plan.slab_items) slab.count.room = Count::kLargest;  // Only the last slab knows the room needed.
  return slab;
}

}  // namespace

void launch(GpuQueue& queue, const Problem& problem, const Plan& plan, FaultWord faults) {
  auto* const state = queue.control_words<ChainState<uint32_t>>();
  int64_t origin = -plan.skew;
  do {
    const Slab slab = slab_from(origin, problem, plan, faults);
    queue.launch(kernel_for(problem.selection),
                 {.grid = static_cast<unsigned>(plan.tiles_for(slab.end)),
                  .block = 32U * plan.warps,
                  .shared_bytes = static_cast<size_t>(plan.warps) * plan.layout.warp_shared_bytes,
                  .dependent = queue.dependent(plan.dependent)},
                 slab, state);
    origin += plan.slab_items;
  } while (origin < problem.length.bound);
}

}  // namespace gpuprim::compact
