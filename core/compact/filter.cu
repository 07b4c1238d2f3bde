// Compaction of values that are their own keys, with a block for each tile.
#include "compact/held_span.cuh"

namespace gpuprim::compact {
namespace {

template <class Key>
__global__ __launch_bounds__(kMaxWarps * 32,
                             kResidentWarps / kMaxWarps) void filter_kernel(const __grid_constant__ Slab slab,
                                                                            ChainState<uint32_t>* state) {
  __shared__ Positions::Storage storage;
  const unsigned warp = Slab::warp_in_block();
  std::byte* const memory = slab.warp_memory();

  const Span span = slab.enter<KeySelector<Key>>(warp);
  if (!span.in_a_tile) return;
  Positions positions(slab, state, storage);
  const HeldSpan<Key> held(memory, slab.layout.span_items, span);
  held.start_loading(slab.key_of<KeySelector<Key>>(span.first));
  const auto selected = static_cast<int>(warp_total(held.select(slab.test)));
  const bool writes = positions.publish(selected) && selected != 0;
  if (writes) held.pack_values();  // Earlier tiles publish meanwhile.
  const int64_t position = positions.find(span.in_last_tile);
  if (writes) held.write(slab, span.first, position, selected);
}

}  // namespace

SlabKernel filter_kernel_for(const Selection& selection) {
  switch (size_of(selection.dtype)) {
    case 2:
      return filter_kernel<uint16_t>;
    case 4:
      return filter_kernel<uint32_t>;
    default:
      return filter_kernel<uint64_t>;
  }
}

}  // namespace gpuprim::compact
