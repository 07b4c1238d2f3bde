// Compaction of values that are their own keys, where there are more than the GPU's shared memory holds. Blocks take
// one tile after another. A block that keeps little of a tile sets that aside and starts loading the next before it
// looks back. Otherwise blocks would wait for each other with nothing to load, fall into step, and leave memory idle.
#include "compact/held_span.cuh"

namespace gpuprim::compact {
namespace {

template <class Key>
__global__ __launch_bounds__(kMaxWarps * 32,
                             kResidentWarps / kMaxWarps) void stream_kernel(const __grid_constant__ Slab slab,
                                                                            ChainState<uint32_t>* state) {
  using Selector = KeySelector<Key>;
  constexpr unsigned kAsideItems = kAsideBytes / sizeof(Key);
  __shared__ Positions::Storage storage;
  __shared__ unsigned next_tile;
  __shared__ Key aside[kAsideItems];
  const unsigned warp = Slab::warp_in_block();
  std::byte* const memory = slab.warp_memory();

  wait_for_previous_kernel();
  allow_next_kernel();
  const int end = slab.read_end();
  const unsigned tiles = max(ceil_div(end, slab.span_start(1, 0)), 1);
  Positions positions(slab, state, storage);
  TileChain<uint32_t>& chain = positions.chain();
  unsigned drawn = chain.draw(tiles);
  bool set_aside = false;
  int selected = 0;
  while (true) {
    if (threadIdx.x == 0) next_tile = drawn;
    __syncthreads();
    const unsigned tile = min(next_tile, tiles);
    const Span span = slab.span(tile, slab.span_start(tile, warp), end);
    const HeldSpan<Key> held(memory, slab.layout.span_items, span);
    if (slab.layout.prefetch_tile != 0 && warp == 0) slab.prefetch_keys<Selector>(tile, tiles, end);
    held.start_loading(slab.key_of<Selector>(span.first));
    if (set_aside) {
      const int64_t position = positions.find(chain.tile() == tiles - 1);
      if (selected != 0) write_values(slab.rows, position, selected, aside + positions.earlier_warps());
    }
    if (tile == tiles) return;

    chain.move_to(tile, tiles);
    selected = static_cast<int>(warp_total(held.select(slab.test)));
    if (!positions.publish(selected)) selected = 0;
    set_aside = chain.tile_sum() <= kAsideItems && slab.indices.size == 0;
    if (set_aside) {
      drawn = chain.draw(tiles);
      if (selected != 0) held.copy_selected(aside + positions.earlier_warps());
    } else {
      if (selected != 0) held.pack_values();
      const int64_t position = positions.find(span.in_last_tile);
      drawn = chain.draw(tiles);  // No sooner, since later tiles wait for the one drawn.
      if (selected != 0) held.write(slab, span.first, position, selected);
    }
  }
}

}  // namespace

SlabKernel stream_kernel_for(const Selection& selection) {
  return size_of(selection.dtype) == 4 ? stream_kernel<uint32_t> : stream_kernel<uint64_t>;
}

}  // namespace gpuprim::compact
